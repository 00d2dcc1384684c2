#pragma once

#include <string>

#include "server/state/server_api.h"
#include "support/http/http_server.h"

namespace heddle::dashboard {

struct Options {
  std::string token;
  /// The value of `--config`, which may be empty.
  std::string config_file;
  std::string version;
  /// The program that runs `gpus --json`, so that no driver is loaded into the server. If this is
  /// empty, the server's own program does.
  std::string program;
};

/// Answers every request but the webhook's: the pages, the JSON API, /healthz and /metrics.
[[nodiscard]] http::Response answer(const http::Request& http_request,
                                    server::ServerApi& server_api, const Options& options);

}  // namespace heddle::dashboard
