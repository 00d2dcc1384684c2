#pragma once

#include <string>

#include "job/isolation/container/option_reader.h"

// What a trusted job may ask of a container engine: as much as the sandbox would give it.
namespace heddle::isolation {

struct OptionRules {
  /// The setting `allowed-container-options`. An entry without a value allows every value.
  Strings allowed;
  /// The value of `GpuAccess::narrow`.
  bool narrows_gpus = true;
  bool has_gpus = false;
};

/// Returns an env file without the lines by which a container would inherit more than the sandbox.
[[nodiscard]] std::string admit_env_file(std::string_view content);

[[nodiscard]] AdmittedOptions admit_trusted_options(const Strings& given, const OptionRules& rules);

}  // namespace heddle::isolation
