#pragma once

#include <string>
#include <vector>

#include "support/base/text.h"

// What a trusted job may ask of a container engine: as much as the sandbox would give it.
namespace heddle::isolation {

/// From `volumes`, `--volume` or `--mount`.
struct VolumeRequest {
  /// An absolute path of the host, a volume's name, or empty for an anonymous volume.
  std::string source;
  std::string target;
  bool read_only = false;
};

struct OptionRules {
  /// The setting `allowed-container-options`. An entry without a value allows every value.
  Strings allowed;
  /// As `GpuAccess::narrow`.
  bool narrows_gpus = true;
  bool has_gpus = false;
};

struct TrustedOptions {
  /// Each is one whole option, `--flag` or `--flag=value`.
  Strings options;
  /// These name files of the host, which the caller has yet to check.
  std::vector<VolumeRequest> volumes;
  Strings env_files;
  /// For the user: what was left out.
  Strings notes;
};

/// An env file without the lines by which a container would inherit more than the sandbox does.
[[nodiscard]] std::string admit_env_file(std::string_view content);

[[nodiscard]] TrustedOptions admit_trusted_options(const Strings& given, const OptionRules& rules);

}  // namespace heddle::isolation
