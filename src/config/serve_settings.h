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
  /// Patterns, as in a workflow's `on.push`. With neither, every ref counts as listed.
  Strings branches;
  Strings tags;
  /// Whether jobs of a listed ref wait for approval too.
  bool needs_approval = true;
  /// Over the repository's.
  std::map<std::string, SecretSource> secrets;

  /// `ref` is a full name, so a tag or a pull request never passes for a branch.
  [[nodiscard]] bool lists(std::string_view ref) const;
};

struct ServedRepository {
  /// "owner/name".
  std::string name;
  /// For git. By default it is on the server of `github_api`.
  std::string url;
  std::optional<SecretSource> webhook_secret;
  /// For statuses, and for fetching over HTTPS.
  std::optional<SecretSource> token;
  /// Files; and ids or `FILE:ID`. Empty for all.
  Strings workflows;
  Strings jobs;
  /// 0 if it is not polled.
  double poll_seconds = 0;
  Strings approval_labels = {"gpu", "ok-to-test", "safe-to-test", "safe to test"};
  /// A job that its own condition rules out gets a successful status, as on GitHub.
  bool posts_skipped = false;
  /// For its jobs, over the machine's.
  std::map<std::string, SecretSource> secrets;
  StringMap vars;
  /// Anyone may read its runs in the dashboard.
  bool is_public = false;
  /// By their names in lower case, since GitHub ignores an environment's case.
  std::map<std::string, ServedEnvironment> environments;

  [[nodiscard]] bool lists_workflow(std::string_view file) const;
};

/// What stands under `serve`.
struct ServeSettings {
  std::vector<ServedRepository> repositories;
  /// Without a slash at the end, as is `public_url`.
  std::string github_api = "https://api.github.com";
  std::string listen = "127.0.0.1:8470";
  /// Where people reach the dashboard; empty for the address that it listens on.
  std::string public_url;
  /// The dashboard's. Without one the server makes its own.
  std::optional<SecretSource> token;
  /// GitHub allows a user 80 requests a minute that make content.
  std::size_t statuses_per_minute = 80;
  std::size_t max_runs = 32;
  double max_age = 90 * 86'400;
  /// Of each repository's runs.
  std::size_t max_size = std::size_t{20} << 30U;

  /// Lays one file's over what is set already.
  void read(const workflow::Node& given, const workflow::Reporter& file);

  /// By its name in any case; null if it is not served.
  [[nodiscard]] const ServedRepository* find(std::string_view name) const;
  /// "https://github.com", or the server whose API `github_api` is.
  [[nodiscard]] std::string server_url() const;
  [[nodiscard]] std::string url_of(const ServedRepository& repository) const;
  /// Every token and secret that is named here.
  [[nodiscard]] std::vector<SecretSource> all_secrets() const;
};

}  // namespace heddle::config
