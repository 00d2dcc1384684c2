#pragma once

#include <span>
#include <string_view>

#include "cli/options/description.h"

namespace heddle::cli {

struct Subcommand {
  std::string_view name;
  /// Throws `HelpWanted` for `--help`.
  int (*carry_out)(Strings arguments);
  /// Its part of the overview.
  std::string_view heading;
  std::string_view summary;

  [[nodiscard]] Description describe() const;
};

constexpr std::string_view kPurpose =
    "runs GitHub Actions workflows, unchanged: here, over SSH, on Slurm or on rented machines";

/// Those that users type, in the order of the help.
[[nodiscard]] std::span<const Subcommand> subcommands();
/// Throws `InvalidInput`, with the nearest command or event.
[[nodiscard]] const Subcommand& find_subcommand(std::string_view name);

}  // namespace heddle::cli
