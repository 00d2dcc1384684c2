#include "cli/commands/commands.h"
#include "cli/options/shared_flags.h"
#include "server/dashboard/dashboard.h"
#include "server/server.h"
#include "support/os/files.h"

namespace heddle::cli {

int serve_command(Strings arguments) {
  Options options("serve",
                  "Runs the workflows of the repositories under \"serve\" in the settings: on "
                  "webhooks, polls and schedules. Posts commit statuses, and has a dashboard.",
                  {"", "--listen 0.0.0.0:8470 --config /etc/heddle/ci.yml"});
  server::ServeRequest request{.arguments = {"heddle", "serve"}};
  request.arguments.insert(request.arguments.end(), arguments.begin(), arguments.end());
  options.value("--listen", "HOST:PORT", request.listen, "Where to listen (127.0.0.1:8470)");
  add_config_flag(options, request.config_file);
  options.parse(std::move(arguments));
  if (!request.config_file.empty())
    request.config_file = resolve_typed_path(current_directory(), request.config_file);
  return server::serve(request, [&](const http::Request& asked, server::ServerApi& server_api,
                                    const std::string& token) {
    return dashboard::answer(asked, server_api, {token, request.config_file, HEDDLE_VERSION});
  });
}

}  // namespace heddle::cli
