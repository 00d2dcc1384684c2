#pragma once

#include <string>
#include <vector>

#include "job/actions/common/builtin.h"
#include "job/actions/python/python_version.h"

namespace heddle::actions {

struct Interpreter {
  /// With links resolved.
  std::string program;
  PythonVersion version;
};

/// Holds a folder for each download, with the prefix of a Python or folders of such prefixes.
[[nodiscard]] std::string python_downloads(const Invocation& step);

/// The CPythons that run here: in the tool cache, on `PATH`, and of pyenv, asdf, mise and uv. The
/// newest comes first.
[[nodiscard]] std::vector<Interpreter> find_interpreters(const Invocation& step);

}  // namespace heddle::actions
