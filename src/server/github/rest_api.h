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

  /// Returns an empty string if the repository has no token.
  [[nodiscard]] std::string value() const;
  /// Reads the token again, and keeps the old token if that fails. This waits for the token's
  /// command.
  void refresh();

 private:
  std::optional<config::SecretSource> source_;
  mutable std::mutex mutex_;
  std::string value_;
};

/// Calls GitHub's REST API, with POST if there is a body. The call follows a redirect within the
/// same server, which is how GitHub answers for a repository that was renamed. Throws as
/// `http::send`.
[[nodiscard]] http::ClientResponse call_api(const std::string& url, const std::string& token,
                                            std::string body,
                                            const http::StopCheck& check_for_stop = {});

/// Returns how long to wait before repeating the call. The result is negative if the response is
/// neither a rate limit nor a server failure, and 0 if a failing server names no time.
[[nodiscard]] double seconds_to_hold_off(const http::ClientResponse& response);

/// Returns a text such as "422: Validation Failed".
[[nodiscard]] std::string describe_answer(const http::ClientResponse& response);

}  // namespace heddle::server
