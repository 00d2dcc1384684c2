#pragma once

#include <string>
#include <vector>

#include "hosts/doctor/checkup.h"
#include "output/terminal/terminal.h"

namespace heddle::output {

using Checkups = std::vector<hosts::Checkup>;

[[nodiscard]] bool is_healthy(const Checkups& checkups);
[[nodiscard]] std::string checkup_text(const Checkups& checkups, const Palette& paint);
[[nodiscard]] std::string checkup_json(const Checkups& checkups);

}  // namespace heddle::output
