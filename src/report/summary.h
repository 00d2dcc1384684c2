#pragma once

#include <string>

#include "history/run_view.h"
#include "report/terminal.h"

namespace heddle::report {

/// Each job's result and time, and for a failure its step, place and last lines of output, which
/// are read from the logs in `run_folder`.
[[nodiscard]] std::string summarize(const history::RunView& view, const std::string& run_folder,
                                    const Palette& paint);

/// The same with every step and every result, for `heddle show`.
[[nodiscard]] std::string describe_in_full(const history::RunView& view,
                                           const std::string& run_folder, const Palette& paint);

}  // namespace heddle::report
