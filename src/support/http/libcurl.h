#pragma once

#include <string>

#include "support/base/text.h"

// libcurl is loaded on first use. Loading it takes several milliseconds, and heddle must start on a
// host that lacks it. These functions throw `Error` if libcurl cannot be loaded.
namespace heddle::http {

/// Returns the version of this machine's libcurl, such as "7.88.1".
[[nodiscard]] std::string libcurl_version();

/// Returns the files of this machine's libcurl and of the libraries that it needs, each after those
/// that it needs itself. The libraries that heddle starts with are left out.
[[nodiscard]] Strings libcurl_files();

/// Loads copies of `libcurl_files`, in that order. The first use of libcurl then finds the copy,
/// whatever libraries the system has.
void load_libcurl_from(const Strings& files);

}  // namespace heddle::http
