#include "workflow/plan/payload.h"

namespace heddle::plan {
namespace {

using expr::Array;
using expr::Object;
using expr::Value;

Value user(const std::string& login) {
  return Object{{"login", login}, {"type", "User"}};
}

Value describe_repository(const RepositoryFacts& facts) {
  const auto parts = split(facts.name, '/');
  const auto url = cat(facts.server_url, '/', facts.name);
  return Object{
      {"name", parts.back()}, {"full_name", facts.name},   {"owner", user(parts.front())},
      {"html_url", url},      {"clone_url", url + ".git"}, {"default_branch", facts.default_branch},
      {"fork", false}};
}

Value describe_commit(const RepositoryFacts& facts, const Value& commit) {
  const Value author = Object{{"name", facts.author_name}, {"email", facts.author_email}};
  return Object{{"id", commit},
                {"message", facts.message},
                {"timestamp", facts.timestamp},
                {"author", author},
                {"committer", author}};
}

Object describe_issue(const RepositoryFacts& facts) {
  return {{"number", 1},
          {"state", "open"},
          {"title", first_line(facts.message)},
          {"body", ""},
          {"labels", Array()},
          {"user", user(facts.actor)},
          {"author_association", "OWNER"}};
}

Value describe_pull_request(const RepositoryFacts& facts, const Value& commit) {
  const Value repository = describe_repository(facts);
  const bool is_merged = !facts.merged_head.empty();
  Object request = describe_issue(facts);
  request.set_all(
      {{"draft", false},
       {"merged", false},
       {"html_url", cat(facts.server_url, '/', facts.name, "/pull/1")},
       {"head", Object{{"ref", short_ref(facts.ref)},
                       {"sha", is_merged ? Value(facts.merged_head) : commit},
                       {"repo", repository}}},
       {"base", Object{{"ref", facts.default_branch}, {"sha", facts.base}, {"repo", repository}}}});
  if (is_merged) request.set_all({{"commits", facts.commits}, {"merge_commit_sha", commit}});
  return request;
}

Object event_properties(const std::string& event, const RepositoryFacts& facts,
                        const Value& commit) {
  const auto name = short_ref(facts.ref);
  if (event == "push") {
    const Value head = describe_commit(facts, commit);
    return {{"ref", facts.ref},
            {"before", facts.before.empty() ? std::string(40, '0') : facts.before},
            {"after", commit},
            {"created", facts.before.empty()},
            {"deleted", false},
            {"forced", false},
            {"head_commit", head},
            {"commits", Array{head}},
            {"pusher", Object{{"name", facts.actor}}}};
  }
  if (event.starts_with("pull_request"))
    return {{"number", 1}, {"pull_request", describe_pull_request(facts, commit)}};
  if (event == "merge_group") {
    return {{"merge_group", Object{{"head_sha", commit},
                                   {"head_ref", cat("refs/heads/gh-readonly-queue/",
                                                    facts.default_branch, "/pr-1-", facts.base)},
                                   {"base_sha", facts.base},
                                   {"base_ref", "refs/heads/" + facts.default_branch},
                                   {"head_commit", describe_commit(facts, commit)}}}};
  }
  if (event == "workflow_dispatch") return {{"ref", facts.ref}};
  if (event == "create" || event == "delete")
    return {{"ref", name}, {"ref_type", facts.ref.starts_with("refs/tags/") ? "tag" : "branch"}};
  if (event == "release")
    return {{"release",
             Object{{"tag_name", name}, {"name", name}, {"draft", false}, {"prerelease", false}}}};
  if (event == "issues") return {{"issue", describe_issue(facts)}};
  if (event == "issue_comment") {
    return {{"issue", describe_issue(facts)},
            {"comment",
             Object{{"body", ""}, {"user", user(facts.actor)}, {"author_association", "OWNER"}}}};
  }
  if (event == "workflow_run") {
    return {{"workflow_run", Object{{"head_branch", name},
                                    {"head_sha", commit},
                                    {"event", "push"},
                                    {"status", "completed"},
                                    {"conclusion", "success"}}}};
  }
  if (event == "repository_dispatch") return {{"client_payload", Object()}};
  return {};
}

}  // namespace

Value with_property(const Value& object, std::string_view path, Value value) {
  const auto dot = path.find('.');
  const auto key = path.substr(0, dot);
  Object copy = object.object();
  copy.set(key, dot == std::string_view::npos
                    ? std::move(value)
                    : with_property(object[key], path.substr(dot + 1), std::move(value)));
  return copy;
}

Value usual_payload(const std::string& event, const std::string& action,
                    const RepositoryFacts& repository, const Value& commit) {
  Object payload;
  if (!action.empty()) payload.set("action", action);
  payload.set_all(event_properties(event, repository, commit));
  payload.set_all(
      {{"repository", describe_repository(repository)}, {"sender", user(repository.actor)}});
  return payload;
}

Value with_shortcuts(Value payload, const EventRequest& request) {
  const auto set = [&](std::string_view path, Value value) {
    payload = with_property(payload, path, std::move(value));
  };
  if (!request.action.empty()) set("action", request.action);
  if (!request.ref.empty())
    set("ref", request.ref.starts_with("refs/") ? request.ref : "refs/heads/" + request.ref);
  if (request.draft) set("pull_request.draft", true);
  if (request.name.starts_with("pull_request") && request.action == "closed" &&
      !request.payload.is_object()) {
    set("pull_request.state", "closed");
  }
  if (!request.labels.empty()) {
    Array labels = payload["pull_request"]["labels"].array();
    for (const auto& label : request.labels) labels.emplace_back(Object{{"name", label}});
    if (payload["action"].string().ends_with("labeled")) set("label", labels.back());
    set("pull_request.labels", std::move(labels));
  }
  if (!request.base.empty()) {
    const auto branch = short_ref(without_prefix(request.base, "origin/"));
    if (request.name.starts_with("pull_request")) set("pull_request.base.ref", branch);
    if (request.name == "merge_group") set("merge_group.base_ref", "refs/heads/" + branch);
  }
  return payload;
}

}  // namespace heddle::plan
