#pragma once

#include <string>

#include "fleet/checkup.h"
#include "report/terminal.h"

namespace heddle::report {

[[nodiscard]] std::string checkup_text(const fleet::Checkup& checkup, const Palette& paint);
[[nodiscard]] std::string checkup_json(const fleet::Checkup& checkup);

}  // namespace heddle::report
