#pragma once

#include <string>
#include <utility>
#include <vector>

#include "history/index_entry.h"
#include "output/terminal/terminal.h"

// What `runs`, `show --json` and `bench compare --json` print.
namespace heddle::output {

/// Returns a text such as "just now" or "5 minutes ago".
[[nodiscard]] std::string age_of(double time);

[[nodiscard]] std::string runs_as_table(const std::vector<history::RunEntry>& runs,
                                        const Palette& paint);
[[nodiscard]] std::string runs_as_json(const std::vector<history::RunEntry>& runs);

[[nodiscard]] std::string run_as_json(const history::RunView& view, const std::string& run_folder);

/// Each judgement comes with the title of its job, which may be empty.
[[nodiscard]] std::string comparisons_as_json(
    const std::vector<std::pair<std::string, history::JobJudged>>& jobs);

}  // namespace heddle::output
