#pragma once

#include <optional>
#include <string>

#include "config/secret_source.h"
#include "protocol/isolation_spec.h"
#include "workflow/model/node.h"

// Paths, commands, times and secrets, as the machine's settings write them.
namespace heddle::config {

/// Relative to the settings file, or to the home folder after `~/`.
[[nodiscard]] std::string setting_path(const std::string& text, const workflow::Reporter& file);
/// "PATH" or "PATH:ro". It is relative to `base`, unless that is empty.
[[nodiscard]] protocol::Mount parse_mount(std::string_view text, std::string_view base);

/// The file that the setting names, or else the setting as a line for the shell.
[[nodiscard]] std::string read_command(const std::string& text, const workflow::Reporter& file);
/// Why such a command cannot be started; empty if nothing is known against it. `what` names it.
[[nodiscard]] std::string fault_of_command(const std::string& command, std::string_view what);

/// Nothing if `parent` lacks `key`.
[[nodiscard]] std::optional<double> read_seconds(const workflow::Node& parent, std::string_view key,
                                                 const workflow::Reporter& file);
[[nodiscard]] SecretSource read_secret(const workflow::Node& source, workflow::Position position,
                                       const workflow::Reporter& file);

}  // namespace heddle::config
