#pragma once

#include <map>
#include <optional>

#include "config/serve_settings.h"
#include "server/github/status_poster.h"

namespace heddle::server {

/// Decides which statuses of one repository's tasks are posted. A status that repeats the task's
/// last one is dropped, and so is a status whose context a newer task's run has taken over. A
/// repository without a token gets no statuses.
class StatusReporter {
 public:
  /// `token` and `limit` must outlive the reporter.
  StatusReporter(const config::ServedRepository& repository, StatusPoster::Target target,
                 Token& token, RateLimit& limit);

  void report(const Task& task, const Outcome& outcome, std::vector<CommitStatus> statuses);
  /// Returns whether each of the task's statuses has been posted or given up.
  [[nodiscard]] bool has_settled(const Task& task) const;
  void forget(const Task& task) { tasks_.erase(task.id); }

  [[nodiscard]] std::size_t unsent() const { return poster_ ? poster_->unsent() : 0; }
  /// Returns why posting fails, or an empty string.
  [[nodiscard]] std::string trouble() const { return poster_ ? poster_->trouble() : ""; }

 private:
  struct Reported {
    double received = 0;
    bool has_run = false;
    /// The state and description of the task's last status, by commit and context.
    StringMap latest;
    StatusPoster::Ticket last_ticket;
  };

  std::optional<StatusPoster> poster_;
  std::map<std::string, Reported> tasks_;
};

}  // namespace heddle::server
