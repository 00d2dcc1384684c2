#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/host_settings.h"
#include "config/provider_settings.h"
#include "config/serve_settings.h"
#include "gpu/devices/labels.h"
#include "workflow/model/schema.h"

namespace heddle::config {

constexpr const char* kMachineSettingsFile = "/etc/heddle/config.yml";

/// The machine owner's settings.
struct MachineSettings {
  HostSettings local{{std::string(kLocal)}};
  /// The others, in the order in which they are written.
  std::vector<HostSettings> hosts;
  std::vector<Provider> providers;

  gpu::LabelMeanings label_meanings;
  StringMap images;
  Strings disabled_builtins;
  std::map<std::string, SecretSource> secrets;
  /// Of one job; 0 for no limit.
  std::uint64_t max_log_size = std::uint64_t{4} << 30U;
  ServeSettings serve;

  /// Lays one file over what is set already.
  void read(const workflow::Reporter& file);
};

[[nodiscard]] workflow::Schema machine_schema();

/// The files that exist, the weakest first: the machine's, then `given` or else the user's.
[[nodiscard]] Strings machine_settings_files(const std::string& given);
[[nodiscard]] MachineSettings load_machine_settings(const std::string& given,
                                                    workflow::Diagnostics& diagnostics);

}  // namespace heddle::config
