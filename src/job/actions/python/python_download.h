#pragma once

#include "job/actions/common/builtin.h"
#include "job/actions/python/python_version.h"

namespace heddle::actions {

/// Installs a Python within `range` in a folder that `find_interpreters` searches. Tries uv first,
/// and then conda-forge. Throws `Error` if there is no installer, or with each installer's error if
/// they all fail.
void download_python(const Invocation& step, const PythonRange& range);

}  // namespace heddle::actions
