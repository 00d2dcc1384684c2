#pragma once

#include <string>

#include "job/actions/python/python_finder.h"

namespace heddle::actions {

/// Installs the pip that came with `base` for `python`, the job's copy of it, whose standard
/// library is in `library`. If that lacks `ensurepip`, as Debian's may, it gets a stand-in, so that
/// `python -m venv` works. Throws `Error` if `base` has no pip.
void add_pip(const Invocation& step, const Interpreter& base, const std::string& python,
             const std::string& library);

}  // namespace heddle::actions
