#pragma once

#include <string_view>

namespace heddle::workflow {

/// Throws `Error`, naming the field, unless `text` is a POSIX cron expression of five fields.
void check_cron(std::string_view text);

}  // namespace heddle::workflow
