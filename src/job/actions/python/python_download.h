#pragma once

#include "job/actions/common/builtin.h"
#include "job/actions/python/python_version.h"

namespace heddle::actions {

/// Installs a Python of the range where `find_interpreters` looks: with uv, or else from
/// conda-forge. Throws `Error` with what went wrong with each, or if there is no installer.
void download_python(const Invocation& step, const PythonRange& range);

}  // namespace heddle::actions
