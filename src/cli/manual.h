#pragma once

#include <string>

#include "cli/options/description.h"

// The commands' descriptions, for each kind of reader.
namespace heddle::cli {

[[nodiscard]] std::string overview();
[[nodiscard]] std::string help_text(const Description& command);
/// In roff.
[[nodiscard]] std::string man_page();

[[nodiscard]] std::string bash_completions();
[[nodiscard]] std::string zsh_completions();
[[nodiscard]] std::string fish_completions();

}  // namespace heddle::cli
