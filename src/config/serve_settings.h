#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/secret_source.h"

namespace heddle::workflow {
struct Node;
class Reporter;
}  // namespace heddle::workflow

namespace heddle::config {

/// What a job with this `environment` needs before it runs, and what it then gets.
struct ServedEnvironment {
  /// `branches` and `tags` hold patterns, as in a workflow's `on.push`. If both are empty, every
  /// ref counts as listed.
  Strings branches;
  Strings tags;
  /// If true, a job on a listed ref waits for approval and a job on any other ref is refused. If
  /// false, a trusted job on a listed ref runs at once and any other job waits for approval.
  bool needs_approval = true;
  /// The environment's secrets, which override the repository's.
  std::map<std::string, SecretSource> secrets;

  /// Whether `branches` or `tags` matches `ref`. `ref` is a full name such as "refs/heads/main", so
  /// a tag or a pull request is never mistaken for a branch.
  [[nodiscard]] bool lists(std::string_view ref) const;
};

/// One entry of `serve.repositories`.
struct ServedRepository {
  /// The name as "owner/name".
  std::string name;
  /// The URL that git fetches from; empty for the repository on the server of `github_api`.
  std::string url;
  std::optional<SecretSource> webhook_secret;
  /// The token for posting commit statuses and for fetching over HTTPS.
  std::optional<SecretSource> token;
  /// The workflow files and the jobs (`ID` or `FILE:ID`) to serve. An empty list means all.
  Strings workflows;
  Strings jobs;
  /// The interval between polls; 0 if the repository is not polled.
  double poll_seconds = 0;
  Strings approval_labels = {"gpu", "ok-to-test", "safe-to-test", "safe to test"};
  /// Whether a job skipped by its own condition gets a successful status, as on GitHub.
  bool posts_skipped = false;
  /// The secrets for the repository's jobs, which override the machine's.
  std::map<std::string, SecretSource> secrets;
  StringMap vars;
  /// Whether anyone may read the repository's runs in the dashboard.
  bool is_public = false;
  /// The environments by lower-case name, since GitHub ignores the case of these names.
  std::map<std::string, ServedEnvironment> environments;

  [[nodiscard]] bool lists_workflow(std::string_view file) const;
};

/// The settings under `serve`.
struct ServeSettings {
  std::vector<ServedRepository> repositories;
  /// Neither `github_api` nor `public_url` ends in a slash.
  std::string github_api = "https://api.github.com";
  std::string listen = "127.0.0.1:8470";
  /// The URL at which people reach the dashboard; empty to use the `listen` address.
  std::string public_url;
  /// The dashboard's access token. If it is not set, the server generates one.
  std::optional<SecretSource> token;
  /// The default follows GitHub's limit of 80 content-creating requests per user and minute.
  std::size_t statuses_per_minute = 80;
  std::size_t max_runs = 32;
  double max_age = 90 * 86'400;
  /// The limit on the total size of each repository's runs, in bytes.
  std::size_t max_size = std::size_t{20} << 30U;

  /// Reads the `serve` section of one file, whose values override the earlier ones.
  void read(const workflow::Node& given, const workflow::Reporter& file);

  /// Finds a repository by name, ignoring case. Returns null if the repository is not served.
  [[nodiscard]] const ServedRepository* find(std::string_view name) const;
  /// Returns the URL of the server that `github_api` belongs to, such as "https://github.com".
  [[nodiscard]] std::string server_url() const;
  [[nodiscard]] std::string url_of(const ServedRepository& repository) const;
  /// Returns the source of every token and secret in these settings.
  [[nodiscard]] std::vector<SecretSource> all_secrets() const;
};

}  // namespace heddle::config
