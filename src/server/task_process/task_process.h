#pragma once

#include <string>

// The process that takes one task from its event to the end of its run. It outlives the server.
namespace heddle::server {

struct TaskProcessRequest {
  std::string task;
  std::string config_file;
  /// The token of the task's repository.
  std::string token;

  static void fields(auto& self, auto&& field) {
    field("task", self.task);
    field("config_file", self.config_file);
    field("token", self.token);
  }
};

/// Runs `heddle task-process`. Standard input is the task's lock. Standard output is a socket that
/// holds the request, and that the process shuts down once the run has begun. The process reports
/// everything else in the task's `Outcome`.
int run_task_process();

}  // namespace heddle::server
