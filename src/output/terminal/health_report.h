#pragma once

#include <string>
#include <vector>

#include "hosts/doctor/checkup.h"
#include "output/terminal/terminal.h"

namespace heddle::report {

using Checkups = std::vector<fleet::Checkup>;

[[nodiscard]] bool is_healthy(const Checkups& checkups);
[[nodiscard]] std::string checkup_text(const Checkups& checkups, const Palette& paint);
[[nodiscard]] std::string checkup_json(const Checkups& checkups);

}  // namespace heddle::report
