#pragma once

#include <string>

#include "server/state/server_api.h"
#include "support/http/http_server.h"

namespace heddle::dashboard {

struct Options {
  std::string token;
  /// From `--config`; may be empty.
  std::string config_file;
  /// heddle's.
  std::string version;
  /// Answers `gpus --json`, so that no driver is loaded into the server. Empty for this very one.
  std::string program;
};

/// Answers every request but the webhook's: the pages, the JSON API, /healthz and /metrics.
[[nodiscard]] http::Response answer(const http::Request& http_request,
                                    server::ServerApi& server_api, const Options& options);

}  // namespace heddle::dashboard
