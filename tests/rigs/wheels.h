#pragma once

#include <string>

#include "rigs/project.h"

namespace heddle::test {

/// Makes pip install from "../wheels" and from nowhere else, and puts a wheel there. It has a
/// module and a header called `name`, and a program "run-NAME" that prints the name and the
/// version.
void offer_wheel(Project& project, const std::string& name, const std::string& version);

/// That of the system's `python3`, such as "3.11.2".
[[nodiscard]] std::string system_python_version(const Project& project);

/// Leaves only the project's stand-ins and the system's programs on `PATH`, with stand-ins that
/// fail in place of the programs that download Python.
void keep_to_system_python(Project& project);

}  // namespace heddle::test
