#include "serve/revision.h"

#include "downloads/remote.h"
#include "plan/payload.h"

namespace heddle::serve {
namespace {

using expr::Value;

std::string obtain(const Revision::Origin& from, const std::string& object) {
  if (auto commit = from.mirror.commit_of(object); !commit.empty()) return commit;
  if (!downloads::is_commit_id(object) || !from.mirror.fetch_commit(from.token, object))
    throw Error(cat("the remote does not have the commit ", printable(object.substr(0, 12))));
  return from.mirror.commit_of(object);
}

std::string commit_of_pull_request(const Task& task, const Value& request,
                                   const Revision::Origin& from) {
  if (task.action == "closed" && request["merged"].truthy())
    return obtain(from, request["merge_commit_sha"].string());
  return from.mirror.merge(task.pull_request, request["base"]["ref"].string(),
                           obtain(from, task.commit));
}

/// Sets the ref and the head.
void find_commit(const Task& task, const Value& payload, const Revision::Origin& from,
                 plan::RepositoryFacts& facts) {
  facts.ref = task.ref.empty() ? "refs/heads/" + facts.default_branch : task.ref;
  if (!facts.ref.starts_with("refs/")) {
    const bool is_tag = from.mirror.commit_of("refs/heads/" + task.ref).empty() &&
                        !from.mirror.commit_of("refs/tags/" + task.ref).empty();
    facts.ref = (is_tag ? "refs/tags/" : "refs/heads/") + task.ref;
  }
  if (!from.pinned.empty()) {
    facts.head = obtain(from, from.pinned);
  } else if (task.pull_request != 0) {
    facts.head = commit_of_pull_request(task, payload["pull_request"], from);
  } else {
    facts.head = task.commit.empty() ? from.mirror.commit_of(facts.ref) : obtain(from, task.commit);
  }
  if (facts.head.empty())
    throw Error(cat("the remote has no branch or tag ", quote(plan::short_ref(facts.ref))));
}

/// The payloads of the server's own events hold only what the commit does not tell.
Value complete(const Task& task, Value payload, const plan::RepositoryFacts& facts) {
  if (payload["repository"].is_null()) {
    auto usual = plan::usual_payload(task.event, task.action, facts, facts.head).object();
    usual.set_all(payload.object());
    payload = std::move(usual);
  }
  payload = plan::with_property(payload, "repository.default_branch", facts.default_branch);
  if (!task.action.empty()) payload = plan::with_property(payload, "action", task.action);
  if (task.event == "workflow_dispatch") payload = plan::with_property(payload, "ref", facts.ref);
  // For an annotated tag it names the tag's object.
  if (task.event == "push") payload = plan::with_property(payload, "after", facts.head);
  return payload;
}

}  // namespace

Revision Revision::of(const Task& task, const Value& payload, const Origin& from) {
  const auto& mirror = from.mirror;
  const bool is_at_hand = from.pinned.empty() ? !task.commit.empty() && task.pull_request == 0 &&
                                                    mirror.commit_of(task.ref) == task.commit
                                              : !mirror.commit_of(from.pinned).empty();
  if (!is_at_hand) mirror.fetch(from.token, task.pull_request);

  plan::RepositoryFacts facts{task.repository, from.server_url,
                              payload["repository"]["default_branch"].string()};
  if (facts.default_branch.empty()) facts.default_branch = mirror.default_branch();
  if (facts.default_branch.empty()) facts.default_branch = "main";
  facts.actor = task.actor.empty() ? "heddle" : task.actor;
  find_commit(task, payload, from, facts);
  facts.base = mirror.commit_of("refs/heads/" + facts.default_branch);
  sources::read_commit(mirror.root(), facts.head, facts);
  auto whole = complete(task, payload, facts);
  if (task.pull_request != 0 && !task.title.empty()) facts.message = task.title;

  Revision revision{{.root = mirror.root(), .is_git = true, .remote = "origin"},
                    {task.event, std::move(whole)}};
  revision.repository.status.head = facts.head;
  revision.repository.facts = std::move(facts);
  return revision;
}

}  // namespace heddle::serve
