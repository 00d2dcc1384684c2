#pragma once

#include <map>
#include <optional>
#include <string>

#include "history/records.h"
#include "support/base/clock.h"
#include "workflow/plan/commands.h"

namespace heddle::run {

/// Stores the answer for a job that waits in the run of that folder. Returns false if the job has
/// its answer already. Throws `Error`.
bool answer_approval(const std::string& run_folder, int job,
                     const history::ApprovalAnswered& answer);

/// The jobs of a run that wait until a person approves their environment. An answer is a file in
/// the run's folder, so it can come from a server that has restarted meanwhile.
class Approvals {
 public:
  struct Waiting {
    plan::AddJob facts;
    protocol::JobProgram program;
  };
  struct Answered {
    Waiting job;
    history::ApprovalAnswered answer;
  };

  explicit Approvals(std::string run_folder) : run_folder_(std::move(run_folder)) {}

  void add(int number, Waiting job) { waiting_.emplace(number, std::move(job)); }
  /// Returns whether that job was waiting.
  bool withdraw(int job) { return waiting_.erase(job) > 0; }
  /// Returns one of the jobs that wait, or 0.
  [[nodiscard]] int any_job() const { return waiting_.empty() ? 0 : waiting_.begin()->first; }

  /// Removes and returns a job that has its answer.
  [[nodiscard]] std::optional<Answered> next();
  /// Returns when to call `next` again.
  [[nodiscard]] Instant deadline() const { return waiting_.empty() ? kNever : check_at_; }

 private:
  std::string run_folder_;
  std::map<int, Waiting> waiting_;
  Instant check_at_ = 0;
};

}  // namespace heddle::run
