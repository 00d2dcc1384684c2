#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "history/digest.h"
#include "server/dashboard/access.h"
#include "server/dashboard/dashboard.h"

namespace heddle::dashboard {

/// It is answered with 400, where other `InvalidInput` is a refusal by the server.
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
  /// The one that the path names.
  std::optional<server::TaskRow> found_task;
  /// It has no token, and reads a public repository. `overview` then has only that repository.
  bool is_anonymous = false;
  /// As `server::ServerApi` gives these two. An anonymous request has neither.
  std::string storage_fault;
  std::function<std::vector<server::WorkflowRow>(const std::string& repository,
                                                 const std::string& ref)>
      workflows_at;

  [[nodiscard]] bool is_for_api() const { return http_request.path.starts_with("/api/"); }

  [[nodiscard]] const server::RepositoryRow& repository() const;
  [[nodiscard]] const server::TaskRow& task() const;
  /// A part of the path, such as "run".
  [[nodiscard]] int number(std::string_view name) const;
  [[nodiscard]] std::string run_folder() const;
  /// The task of the run that the path names; null once it is done.
  [[nodiscard]] const server::TaskRow* task_in_queue() const;

  [[nodiscard]] std::size_t count_in_query(std::string_view name, std::size_t otherwise) const;
};

[[nodiscard]] http::Response json_answer(const expr::Value& value, int status = 200);
/// For a document that is JSON already.
[[nodiscard]] http::Response json_text_answer(std::string_view text, int status = 200);
[[nodiscard]] http::Response redirect_to(const std::string& path);

/// As `RunView::load`, but what is still going on lasts until now.
[[nodiscard]] history::RunView load_run(const std::string& folder);
/// Nothing for a run that cannot be read, or has been removed meanwhile.
[[nodiscard]] std::optional<history::RunView> try_to_load_run(const std::string& folder);
/// The newest first, by `before` and `limit` of the query.
[[nodiscard]] std::vector<history::RunDigest> runs_asked_for(const PageRequest& request);

}  // namespace heddle::dashboard
