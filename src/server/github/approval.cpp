#include "server/github/approval.h"

#include "server/github/rest_api.h"
#include "server/state/mirror.h"
#include "support/base/digest.h"
#include "workflow/expr/json.h"

namespace heddle::server {
namespace {

/// Returns the actor's permission, such as "write". The result is empty if the server has no such
/// API.
std::string permission_of(const Task& task, const std::string& api, const std::string& token) {
  try {
    const auto response = call_api(cat(api, "/repos/", task.repository, "/collaborators/",
                                       url_encoded(task.actor, "-_"), "/permission"),
                                   token, "");
    if (seconds_to_hold_off(response) >= 0)
      throw http::ConnectionError("the API answers " + describe_answer(response));
    if (response.status == 404 || response.status == 405) return {};
    if (response.status / 100 != 2) return cat("unknown (", describe_answer(response), ')');
    return expr::parse_json(response.body, expr::JsonDialect::standard)["permission"].string();
  } catch (const http::ConnectionError& error) {
    throw Unreachable(cat("cannot ask who may approve: ", error.what()));
  }
}

}  // namespace

std::string why_label_is_no_approval(const Task& task, const expr::Value& payload,
                                     const std::string& api, const std::string& token) {
  const auto prefix = cat("the label from ", quote(task.actor), " is no approval: ");
  if (task.actor.empty() || payload["sender"]["type"].string() == "Bot")
    return prefix + "that is no person";
  const auto permission = token.empty() ? "" : permission_of(task, api, token);
  if (among(permission, "admin owner maintain write")) return {};
  if (!permission.empty()) return cat(prefix, "their permission is ", printable(permission));
  // The permission is not known, but only people with triage access can add a label.
  if (equals_ignoring_case(task.actor, payload["pull_request"]["user"]["login"].string()))
    return prefix + "it is their own pull request";
  return {};
}

}  // namespace heddle::server
