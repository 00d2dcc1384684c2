#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/serve_settings.h"
#include "server/state/task.h"
#include "support/http/http_server.h"

namespace heddle::server {

/// GitHub sends no more than 25 MB.
constexpr std::size_t kLargestDelivery = 25'000'000;

/// Checks deliveries, and makes tasks of them.
class Webhook {
 public:
  struct Sender {
    const config::ServedRepository* repository;
    std::string secret;
  };
  /// Stores the task, and returns the response for the sender. An exception is a failure of the
  /// server.
  using Take = std::function<http::Response(Task task, std::string_view payload)>;

  Webhook(const config::ServeSettings& settings, std::vector<Sender> senders, Take take)
      : settings_(settings), senders_(std::move(senders)), take_(std::move(take)) {}

  [[nodiscard]] http::Response answer(http::Request request) const;

 private:
  const config::ServeSettings& settings_;
  std::vector<Sender> senders_;
  Take take_;
};

}  // namespace heddle::server
