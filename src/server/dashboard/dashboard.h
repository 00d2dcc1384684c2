#pragma once

#include <string>

#include "server/state/desk.h"
#include "support/http/http_server.h"

namespace heddle::dashboard {

struct Setting {
  std::string token;
  /// From `--config`; may be empty.
  std::string config_file;
  /// heddle's.
  std::string version;
  /// Answers `gpus --json`, so that no driver is loaded into the server. Empty for this very one.
  std::string program;
};

/// Answers every request but the webhook's: the pages, the JSON API, /healthz and /metrics.
[[nodiscard]] net::Answer answer(const net::Call& call, serve::Desk& desk, const Setting& setting);

}  // namespace heddle::dashboard
