#include "config/serve_settings.h"

#include <algorithm>

#include "config/setting_values.h"
#include "support/os/files.h"
#include "workflow/model/filter_pattern.h"
#include "workflow/model/step.h"

namespace heddle::config {
namespace {

constexpr double kUsualPollSeconds = 60;

void read_optional_secret(const workflow::Node& given, const workflow::Reporter& file,
                          std::optional<SecretSource>& into) {
  if (given) into = read_secret(given, given.position, file);
}

void read_url(const workflow::Node& given, const workflow::Reporter& file, std::string& into) {
  if (!given) return;
  into = given.text();
  while (into.ends_with('/')) into.pop_back();
  if (!into.starts_with("https://") && !into.starts_with("http://"))
    file.error(given.position, "schema", cat(quote(into), " is no address"),
               "begin it with https:// or http://");
}

Strings read_ref_patterns(const workflow::Node& given, const workflow::Reporter& file) {
  if (given && given.texts().empty())
    file.error(given.position, "schema", "this lists nothing",
               "name a branch or tag, or leave the key out");
  for (const auto* pattern : given.one_or_many()) {
    try {
      static_cast<void>(workflow::FilterPattern(pattern->text()));
    } catch (const Error& error) {
      file.error(pattern->position, "schema", error.what());
    }
  }
  return given.texts();
}

ServedEnvironment read_environment(const workflow::Node& given, const workflow::Reporter& file) {
  ServedEnvironment environment{read_ref_patterns(given["branches"], file),
                                read_ref_patterns(given["tags"], file)};
  if (given["approval"]) environment.needs_approval = given["approval"].scalar.truthy();
  for (const auto& [name, position, source] : given["secrets"].entries)
    environment.secrets[name] = read_secret(source, position, file);
  return environment;
}

ServedRepository read_repository(const workflow::Entry& entry, const workflow::Reporter& file) {
  const auto& given = entry.value;
  if (!is_repository_name(entry.key))
    file.error(entry.position, "schema", cat(quote(entry.key), " is no repository"),
               "write it as owner/name");
  ServedRepository repository{entry.key, given["url"].text()};
  if (!repository.url.empty() && !contains(repository.url, ":"))
    repository.url = setting_path(repository.url, file);
  read_optional_secret(given["webhook-secret"], file, repository.webhook_secret);
  read_optional_secret(given["token"], file, repository.token);
  repository.workflows = given["workflows"].texts();
  repository.jobs = given["jobs"].texts();
  for (const char* key : {"workflows", "jobs"}) {
    if (given[key] && given[key].texts().empty())
      file.error(given[key].position, "schema", cat(quote(key), " lists nothing"),
                 "name what is to be served, or leave the key out to serve all");
  }
  repository.poll_seconds =
      read_seconds(given, "poll", file).value_or(repository.webhook_secret ? 0 : kUsualPollSeconds);
  if (given["approval-labels"]) repository.approval_labels = given["approval-labels"].texts();
  repository.posts_skipped = given["post-skipped"].scalar.truthy();
  for (const auto& [name, position, source] : given["secrets"].entries)
    repository.secrets[name] = read_secret(source, position, file);
  for (const auto& [name, position, value] : given["vars"].entries)
    repository.vars[name] = value.text();
  repository.is_public = given["public"].scalar.truthy();
  for (const auto& [name, position, value] : given["environments"].entries)
    repository.environments[ascii_lower(name)] = read_environment(value, file);
  return repository;
}

}  // namespace

bool ServedEnvironment::lists(std::string_view ref) const {
  const auto selects = [&](const Strings& patterns, std::string_view prefix) {
    return ref.starts_with(prefix) && workflow::Filter(patterns).selects(ref.substr(prefix.size()));
  };
  return (branches.empty() && tags.empty()) || selects(branches, "refs/heads/") ||
         selects(tags, "refs/tags/");
}

bool ServedRepository::lists_workflow(std::string_view file) const {
  return workflows.empty() || std::ranges::any_of(workflows, [&](const std::string& listed) {
           return file_name(listed) == file_name(file);
         });
}

void ServeSettings::read(const workflow::Node& given, const workflow::Reporter& file) {
  for (const auto& entry : given["repositories"].entries) {
    std::erase_if(repositories, [&](const ServedRepository& earlier) {
      return equals_ignoring_case(earlier.name, entry.key);
    });
    repositories.push_back(read_repository(entry, file));
  }
  read_url(given["github-api"], file, github_api);
  read_url(given["public-url"], file, public_url);
  if (given["listen"]) listen = given["listen"].text();
  read_optional_secret(given["token"], file, token);
  statuses_per_minute =
      read_count(given, "statuses-per-minute", 1, file).value_or(statuses_per_minute);
  max_runs = read_count(given, "max-runs", 1, file).value_or(max_runs);
  max_age = read_seconds(given, "max-age", file).value_or(max_age);
  max_size = read_size(given, "max-size", file).value_or(max_size);
}

const ServedRepository* ServeSettings::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      repositories, [&](const auto& each) { return equals_ignoring_case(each.name, name); });
  return found == repositories.end() ? nullptr : &*found;
}

std::string ServeSettings::server_url() const {
  // The API paths of GitHub Enterprise Server and of Forgejo.
  for (const std::string_view path : {"/api/v3", "/api/v1"}) {
    if (github_api.ends_with(path)) return github_api.substr(0, github_api.size() - path.size());
  }
  return github_api.starts_with("https://api.") ? replace_all(github_api, "://api.", "://")
                                                : "https://github.com";
}

std::string ServeSettings::url_of(const ServedRepository& repository) const {
  return repository.url.empty() ? cat(server_url(), '/', repository.name) : repository.url;
}

std::vector<SecretSource> ServeSettings::all_secrets() const {
  std::vector<SecretSource> sources;
  const auto add = [&](const std::optional<SecretSource>& source) {
    if (source) sources.push_back(*source);
  };
  add(token);
  for (const auto& repository : repositories) {
    add(repository.webhook_secret);
    add(repository.token);
    for (const auto& [name, source] : repository.secrets) add(source);
    for (const auto& entry : repository.environments) {
      for (const auto& [name, source] : entry.second.secrets) add(source);
    }
  }
  return sources;
}

}  // namespace heddle::config
