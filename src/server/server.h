#pragma once

#include <functional>
#include <string>

#include "server/state/server_api.h"
#include "support/http/http_server.h"

namespace heddle::server {

struct ServeRequest {
  /// The address to listen on, or empty for the address in the settings.
  std::string listen;
  std::string config_file;
  /// The program's whole command line, with which the server executes itself again on SIGHUP.
  Strings arguments;
};

/// Answers every request but the webhook's. `token` is the dashboard's token.
using Frontend =
    std::function<http::Response(const http::Request&, ServerApi&, const std::string& token)>;

/// Runs the server until a signal stops it, and returns the exit code. Throws `InvalidInput`.
int serve(const ServeRequest& request, const Frontend& frontend);

}  // namespace heddle::server
