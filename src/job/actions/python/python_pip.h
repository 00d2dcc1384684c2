#pragma once

#include <string>

#include "job/actions/python/python_finder.h"

namespace heddle::actions {

/// Installs pip for `python`, the job's copy of the interpreter `base`, whose standard library is
/// in `library`. The pip is the one that came with `base`. If the library lacks `ensurepip`, as
/// Debian's may, a stand-in is added so that `python -m venv` works. Throws `Error` if `base` has
/// no pip.
void add_pip(const Invocation& step, const Interpreter& base, const std::string& python,
             const std::string& library);

}  // namespace heddle::actions
