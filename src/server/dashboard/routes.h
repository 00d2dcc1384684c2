#pragma once

#include "server/dashboard/page_request.h"

// The handlers of the dashboard's routes. dashboard.cpp has the table of paths.
namespace heddle::dashboard {

// These handlers read files or start a process, and so are not called on the server's loop.
[[nodiscard]] http::Response overview_page(const PageRequest& request);
[[nodiscard]] http::Response repository_page(const PageRequest& request);
[[nodiscard]] http::Response event_page(const PageRequest& request);
[[nodiscard]] http::Response run_page(const PageRequest& request);
[[nodiscard]] http::Response gpus_page(const PageRequest& request);
[[nodiscard]] http::Response instances_page(const PageRequest& request);
[[nodiscard]] http::Response benchmarks_page(const PageRequest& request);
[[nodiscard]] http::Response dispatch_page(const PageRequest& request);

[[nodiscard]] http::Response raw_log(const PageRequest& request);
/// Returns what a page appends to the log of a running step.
[[nodiscard]] http::Response log_tail(const PageRequest& request);
[[nodiscard]] http::Response download_artifact(const PageRequest& request);

[[nodiscard]] http::Response repositories_json(const PageRequest& request);
[[nodiscard]] http::Response workflows_json(const PageRequest& request);
[[nodiscard]] http::Response runs_json(const PageRequest& request);
[[nodiscard]] http::Response run_json(const PageRequest& request);
[[nodiscard]] http::Response log_json(const PageRequest& request);
[[nodiscard]] http::Response artifacts_json(const PageRequest& request);
[[nodiscard]] http::Response queue_json(const PageRequest& request);
[[nodiscard]] http::Response events_json(const PageRequest& request);
[[nodiscard]] http::Response event_json(const PageRequest& request);
[[nodiscard]] http::Response gpus_json(const PageRequest& request);
[[nodiscard]] http::Response instances_json(const PageRequest& request);
[[nodiscard]] http::Response metrics(const PageRequest& request);

// These actions return at once. Each action serves both a form and the API.
[[nodiscard]] http::Response cancel(const PageRequest& request, server::ServerApi& server_api);
[[nodiscard]] http::Response force_stop(const PageRequest& request, server::ServerApi& server_api);
[[nodiscard]] http::Response approve_job(const PageRequest& request, server::ServerApi& server_api);
[[nodiscard]] http::Response reject_job(const PageRequest& request, server::ServerApi& server_api);
[[nodiscard]] http::Response rerun(const PageRequest& request, server::ServerApi& server_api);
[[nodiscard]] http::Response approve_event(const PageRequest& request,
                                           server::ServerApi& server_api);
[[nodiscard]] http::Response retry_event(const PageRequest& request, server::ServerApi& server_api);
/// A dispatch can wait for a fetch, and so is not called on the loop.
[[nodiscard]] http::Response dispatch(const PageRequest& request, server::ServerApi& server_api);

[[nodiscard]] http::Response sign_in_page(const PageRequest& request);
[[nodiscard]] http::Response sign_in(const PageRequest& request);
[[nodiscard]] http::Response sign_out(const PageRequest& request);
/// Refuses a request that lacks the right: with 401, or with 403 for a form that is not from our
/// page.
[[nodiscard]] http::Response deny_access(const PageRequest& request);

/// Returns an error as JSON, a page or a line of text, depending on the client.
[[nodiscard]] http::Response failure(const PageRequest& request, int status,
                                     std::string_view cause);

}  // namespace heddle::dashboard
