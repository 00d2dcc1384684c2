#include "server/dashboard/dispatch_page.h"
#include "server/dashboard/routes.h"
#include "workflow/expr/json.h"

namespace heddle::dashboard {
namespace {

using expr::Object;
using expr::Value;

/// An empty body counts as an empty object. A key that is not `allowed` is an error.
Value json_body(const PageRequest& request, std::string_view allowed) {
  if (trim(request.http_request.body).empty()) return Object();
  Value body;
  try {
    body = expr::parse_json(without_prefix(request.http_request.body, "\uFEFF"),
                            expr::JsonDialect::standard);
  } catch (const expr::JsonError& error) {
    throw Malformed(
        cat("the body is not JSON: ", error.line, ':', error.column, ": ", error.what()));
  }
  if (!body.is_object())
    throw Malformed(cat("the body must be a JSON object, not ", body.describe_kind()));
  for (const auto& key : body.object().keys()) {
    if (!among(key, allowed))
      throw Malformed(cat("unknown key ", quote(key), "; ", suggest(key, words(allowed))));
  }
  return body;
}

const Value& member_of_kind(const Value& body, std::string_view key, const Value& example) {
  const auto& value = body[key];
  if (!value.is_null() && value.kind() != example.kind()) {
    throw Malformed(
        cat(quote(key), " must be ", example.describe_kind(), ", not ", value.describe_kind()));
  }
  return value;
}

/// A browser goes on to the task's page, which leads to its run once it has one.
http::Response accepted(const PageRequest& request, const std::string& task) {
  const auto page = server::page_of_task(task);
  if (!request.is_for_api()) return redirect_to(page);
  auto answer = json_answer(Object{{"event", task}, {"page", page}}, 202);
  answer.headers["Location"] = "/api" + page;
  return answer;
}

DispatchRequest request_in_json(const PageRequest& request) {
  const auto body = json_body(request, "workflow ref inputs");
  DispatchRequest wanted{member_of_kind(body, "workflow", "").string(),
                         member_of_kind(body, "ref", "").string()};
  for (const auto& [name, value] : member_of_kind(body, "inputs", Object()).object()) {
    if (!value.is_primitive()) {
      throw Malformed(cat("the input ", quote(name), " must be a string, number or boolean, not ",
                          value.describe_kind()));
    }
    wanted.inputs[name] = value.to_string();
  }
  return wanted;
}

/// Returns the id of the event that the path names, or of the event of the run that it names.
/// Throws `InvalidInput` if that run has ended.
const std::string& named_task(const PageRequest& request) {
  if (request.named.contains("event")) return request.task().task.id;
  if (const auto* row = request.task_in_queue()) return row->task.id;
  static_cast<void>(request.run_folder());
  throw InvalidInput(
      cat("run ", request.number("run"), " has ended, or this server did not start it"));
}

http::Response review_job(const PageRequest& request, server::ServerApi& server_api,
                          bool approved) {
  const auto& task = named_task(request);
  server_api.review_job(task, request.number("job"), approved);
  return accepted(request, task);
}

}  // namespace

http::Response cancel(const PageRequest& request, server::ServerApi& server_api) {
  const auto& task = named_task(request);
  server_api.cancel(task);
  return accepted(request, task);
}

http::Response force_stop(const PageRequest& request, server::ServerApi& server_api) {
  const auto& task = named_task(request);
  server_api.force_stop(task);
  return accepted(request, task);
}

http::Response approve_job(const PageRequest& request, server::ServerApi& server_api) {
  return review_job(request, server_api, true);
}

http::Response reject_job(const PageRequest& request, server::ServerApi& server_api) {
  return review_job(request, server_api, false);
}

http::Response rerun(const PageRequest& request, server::ServerApi& server_api) {
  const bool failed_only =
      request.is_for_api()
          ? member_of_kind(json_body(request, "failed_only"), "failed_only", false).truthy()
          : lookup(http::parse_form(request.http_request.body), "failed_only") == "true";
  return accepted(request,
                  server_api.rerun(request.repository().name, request.number("run"), failed_only));
}

http::Response approve_event(const PageRequest& request, server::ServerApi& server_api) {
  // Approving a commit a second time, as from a stale page, must not approve its environments.
  const auto& row = request.task();
  if (row.outcome.has_begun && (row.task.from_fork || !request.is_for_api()))
    throw InvalidInput("that commit has been approved already, and has its run");
  server_api.approve(row.task.id);
  return accepted(request, row.task.id);
}

http::Response retry_event(const PageRequest& request, server::ServerApi& server_api) {
  return accepted(request, server_api.retry(request.task().task.id));
}

http::Response dispatch(const PageRequest& request, server::ServerApi& server_api) {
  const auto& repository = request.repository();
  try {
    const auto wanted = request.is_for_api() ? request_in_json(request) : request_in_form(request);
    if (wanted.workflow.empty()) throw Malformed("\"workflow\" must name the workflow's file");
    return accepted(
        request, server_api.dispatch(repository.name, wanted.workflow, wanted.ref, wanted.inputs));
  } catch (const Malformed&) {
    throw;
  } catch (const server::NotFound& error) {
    if (request.is_for_api()) throw;
    return refused_dispatch_page(request, error.what());
  } catch (const InvalidInput& error) {
    return request.is_for_api() ? failure(request, 422, error.what())
                                : refused_dispatch_page(request, error.what());
  }
}

}  // namespace heddle::dashboard
