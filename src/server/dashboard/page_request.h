#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "history/index_entry.h"
#include "server/dashboard/access.h"
#include "server/dashboard/dashboard.h"

namespace heddle::dashboard {

/// A request that gets status 400. Any other `InvalidInput` is a refusal by the server.
class Malformed : public InvalidInput {
 public:
  using InvalidInput::InvalidInput;
};

/// An HTTP request, with a copy of the server's state that it needs, so that any thread may answer
/// it. Methods throw `server::NotFound` for what the path names, and `Malformed` for the query.
struct PageRequest {
  http::Request http_request;
  /// The parts of the path, by the names that its route gives them.
  StringMap named;
  Options options;
  Access access;
  server::Overview overview;
  /// The task that the path names.
  std::optional<server::TaskRow> found_task;
  /// The request has no token, and reads a public repository. `overview` then has only that
  /// repository.
  bool is_anonymous = false;
  /// `storage_fault` and `workflows_at` come from `server::ServerApi`. An anonymous request has
  /// neither.
  std::string storage_fault;
  std::function<std::vector<server::WorkflowRow>(const std::string& repository,
                                                 const std::string& ref)>
      workflows_at;

  [[nodiscard]] bool is_for_api() const { return http_request.path.starts_with("/api/"); }

  [[nodiscard]] const server::RepositoryRow& repository() const;
  [[nodiscard]] const server::TaskRow& task() const;
  /// Returns the part of the path with that name, such as "run", as a number.
  [[nodiscard]] int number(std::string_view name) const;
  [[nodiscard]] std::string run_folder() const;
  /// Returns the task of the run that the path names, or null once that task is done.
  [[nodiscard]] const server::TaskRow* task_in_queue() const;

  [[nodiscard]] std::size_t count_in_query(std::string_view name, std::size_t otherwise) const;
};

[[nodiscard]] http::Response json_answer(const expr::Value& value, int status = 200);
[[nodiscard]] http::Response redirect_to(const std::string& path);

/// Loads the run as `RunView::load` does, and extends whatever is still going on until now.
[[nodiscard]] history::RunView load_run(const std::string& folder);
/// Returns nothing for a run that cannot be read, or has been removed meanwhile.
[[nodiscard]] std::optional<history::RunView> try_to_load_run(const std::string& folder);
/// Returns the runs that the query's `before` and `limit` select, the newest first.
[[nodiscard]] std::vector<history::RunEntry> runs_asked_for(const PageRequest& request);

}  // namespace heddle::dashboard
