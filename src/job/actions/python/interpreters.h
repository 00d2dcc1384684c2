#pragma once

#include <string>
#include <vector>

#include "job/actions/common/builtin.h"
#include "job/actions/python/python_version.h"

// Finds the Python interpreters of this machine, and downloads those that it lacks.
namespace heddle::actions {

struct Interpreter {
  /// The path of the executable, with symbolic links resolved.
  std::string program;
  PythonVersion version;
};

/// Returns the CPython interpreters that run here, the newest first. Searches the tool cache,
/// `PATH`, and the installations of pyenv, asdf, mise and uv.
[[nodiscard]] std::vector<Interpreter> find_interpreters(const Invocation& step);

/// Installs a Python within `range` in a folder that `find_interpreters` searches. Tries uv first,
/// and then conda-forge. Throws `Error` if there is no installer, or with each installer's error if
/// they all fail.
void download_python(const Invocation& step, const PythonRange& range);

}  // namespace heddle::actions
