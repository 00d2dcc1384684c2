#pragma once

#include <string>
#include <vector>

#include "job/actions/common/builtin.h"
#include "job/actions/python/python_version.h"

namespace heddle::actions {

struct Interpreter {
  /// The path of the executable, with symbolic links resolved.
  std::string program;
  PythonVersion version;
};

/// Returns the folder that has a subfolder for each download. A subfolder is the installation
/// prefix of a Python, or contains such prefixes.
[[nodiscard]] std::string python_downloads(const Invocation& step);

/// Returns the CPython interpreters that run here, the newest first. Searches the tool cache,
/// `PATH`, and the installations of pyenv, asdf, mise and uv.
[[nodiscard]] std::vector<Interpreter> find_interpreters(const Invocation& step);

}  // namespace heddle::actions
