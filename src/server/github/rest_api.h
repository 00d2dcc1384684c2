#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "config/secret_source.h"
#include "support/http/http_client.h"

namespace heddle::server {

/// A repository's token, for any thread. A file or a command can give a new one while the server
/// runs, as it must for a GitHub App.
class Token {
 public:
  /// Throws `InvalidInput`.
  explicit Token(std::optional<config::SecretSource> source);

  /// Empty if the repository has none.
  [[nodiscard]] std::string value() const;
  /// Keeps the old one if that fails. It can take as long as the command does.
  void refresh();

 private:
  std::optional<config::SecretSource> source_;
  mutable std::mutex mutex_;
  std::string value_;
};

/// One call of GitHub's REST API: a POST if there is a body. It follows a redirect within the same
/// server, which is how GitHub answers for a repository that was renamed. Throws as `http::send`.
[[nodiscard]] http::ClientResponse call_api(const std::string& url, const std::string& token,
                                            std::string body,
                                            const http::StopCheck& check_for_stop = {});

/// How long to wait before the same call is worth making again: a negative number if the answer is
/// no rate limit and no failure of the server, and 0 if it does not say.
[[nodiscard]] double seconds_to_hold_off(const http::ClientResponse& response);

/// "422: Validation Failed".
[[nodiscard]] std::string describe_answer(const http::ClientResponse& response);

}  // namespace heddle::server
