#include "job/actions/checkout/fork_checkout.h"

#include "support/base/error.h"

namespace heddle::actions {
namespace {

/// Where the code of the pull request behind an event comes from.
struct PullRequestHead {
  expr::Value repository;
  Strings commits;
};

PullRequestHead head_of(const std::string& event, const expr::Value& payload) {
  if (event == "pull_request_target") {
    const auto& request = payload["pull_request"];
    return {request["head"]["repo"],
            {request["head"]["sha"].string(), request["merge_commit_sha"].string()}};
  }
  const auto& run = payload["workflow_run"];
  const auto& cause = run["event"].string();
  if (event != "workflow_run" || !cause.starts_with("pull_request")) return {};
  // After pull_request_target, head_sha is the base's.
  return {run["head_repository"],
          {run["head_commit"]["id"].string(),
           cause == "pull_request_target" ? "" : run["head_sha"].string()}};
}

bool is_pull_request_ref(std::string_view ref) {
  const auto parts = split(ref, '/');
  return parts.size() == 4 && ref.starts_with("refs/pull/") && all_digits(parts[2]) &&
         among(parts[3], "head merge");
}

}  // namespace

void refuse_fork_in_trusted_event(const Invocation& step) {
  const auto& event = step.github["event_name"].string();
  const auto& payload = step.github["event"];
  const auto head = head_of(event, payload);
  const auto& base_id = payload["repository"]["id"];
  const auto& head_id = head.repository["id"];
  if (step.flag("allow-unsafe-pr-checkout") || base_id.is_null() || head_id.is_null() ||
      base_id.to_string() == head_id.to_string())
    return;
  const auto ref = step.input("ref");
  const auto repository = step.input("repository");
  if ((!repository.empty() &&
       equals_ignoring_case(repository, head.repository["full_name"].string())) ||
      is_pull_request_ref(ref) || (!ref.empty() && has_ignoring_case(head.commits, ref))) {
    throw Error(cat("this would check out a fork's pull request under ", event,
                    ", whose jobs have the repository's secrets; if no step runs that code, set "
                    "\"allow-unsafe-pr-checkout: true\""));
  }
}

}  // namespace heddle::actions
