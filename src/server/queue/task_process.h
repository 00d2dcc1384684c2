#pragma once

#include <string>

// The process that takes one task from its event to the end of its run. It outlives the server.
namespace heddle::server {

struct TaskOrder {
  std::string task;
  std::string config_file;
  /// The repository's.
  std::string token;

  static void fields(auto& self, auto&& field) {
    field("task", self.task);
    field("config_file", self.config_file);
    field("token", self.token);
  }
};

/// Its standard input is the task's lock. Its standard output is a socket that has the order, and
/// that it closes once the run has begun. All else is told by the task's `Outcome`.
int run_task_process();

}  // namespace heddle::server
