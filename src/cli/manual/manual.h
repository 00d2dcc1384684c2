#pragma once

#include <span>
#include <string>

#include "cli/options/description.h"

// The help, the man page and the completions, which are all made from the commands' descriptions.
namespace heddle::cli {

constexpr std::string_view kPurpose =
    "runs GitHub Actions workflows, unchanged: here, over SSH, on Slurm or on rented machines";

using Subcommands = std::span<const Subcommand>;

[[nodiscard]] std::string overview(Subcommands commands);
[[nodiscard]] std::string help_text(const Description& command);
/// Returns the page in roff.
[[nodiscard]] std::string man_page(Subcommands commands);

[[nodiscard]] std::string bash_completions(Subcommands commands);
[[nodiscard]] std::string zsh_completions(Subcommands commands);
[[nodiscard]] std::string fish_completions(Subcommands commands);

}  // namespace heddle::cli
