#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "base/text.h"
#include "gpu/labels.h"
#include "protocol/places.h"
#include "workflow/diagnostics.h"

namespace heddle::config {

/// Where a secret comes from: a `file`, an `env` variable or the output of a `command`.
struct SecretSource {
  std::string kind;
  std::string argument;
  /// "file:line:col" of the setting.
  std::string origin;

  /// Throws `InvalidInput`.
  [[nodiscard]] std::string resolve() const;
};

/// The machine owner's settings.
struct MachineSettings {
  /// Of `hosts.local`. 0 and the empty string stand for the defaults.
  std::size_t slots = 0;
  std::string work_dir;
  Strings labels;
  std::optional<gpu::Gpus> gpus;
  std::string health_check;
  std::optional<std::size_t> min_free_memory;
  std::optional<std::size_t> min_free_disk;
  std::string isolation;
  std::string engine;
  std::string runner_base = "docker.io/library/ubuntu:24.04";
  std::vector<protocol::Mount> mounts;
  std::size_t work_limit = std::size_t{20} << 30U;
  std::size_t cache_limit = std::size_t{10} << 30U;

  gpu::LabelMeanings label_meanings;
  StringMap images;
  Strings disabled_builtins;
  std::map<std::string, SecretSource> secrets;

  /// Throws `InvalidInput` for one that cannot be started, and so would quarantine every GPU.
  [[nodiscard]] const std::string& usable_health_check() const;
  /// Lays one file over what is set already.
  void read(const workflow::Reporter& file);
};

/// "PATH" or "PATH:ro", relative to `base`.
[[nodiscard]] protocol::Mount parse_mount(std::string_view text, std::string_view base);

/// The files that exist, the weakest first: the machine's, then `given` or else the user's.
[[nodiscard]] Strings machine_settings_files(const std::string& given);
[[nodiscard]] MachineSettings load_machine_settings(const std::string& given,
                                                    workflow::Diagnostics& diagnostics);

}  // namespace heddle::config
