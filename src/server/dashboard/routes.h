#pragma once

#include "server/dashboard/page_request.h"

// What answers each path. dashboard.cpp has the table.
namespace heddle::dashboard {

// These read files or start a process, and so are not called on the server's loop.
[[nodiscard]] http::Response overview_page(const PageRequest& request);
[[nodiscard]] http::Response repository_page(const PageRequest& request);
[[nodiscard]] http::Response event_page(const PageRequest& request);
[[nodiscard]] http::Response run_page(const PageRequest& request);
[[nodiscard]] http::Response gpus_page(const PageRequest& request);
[[nodiscard]] http::Response instances_page(const PageRequest& request);
[[nodiscard]] http::Response benchmarks_page(const PageRequest& request);
[[nodiscard]] http::Response dispatch_page(const PageRequest& request);

[[nodiscard]] http::Response raw_log(const PageRequest& request);
/// What a page appends to the log of a running step.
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

// These return at once. Each action serves both a form and the API.
[[nodiscard]] http::Response cancel_run(const PageRequest& request, server::ServerApi& server_api);
[[nodiscard]] http::Response force_stop_run(const PageRequest& request,
                                            server::ServerApi& server_api);
[[nodiscard]] http::Response approve_job(const PageRequest& request, server::ServerApi& server_api);
[[nodiscard]] http::Response reject_job(const PageRequest& request, server::ServerApi& server_api);
[[nodiscard]] http::Response rerun(const PageRequest& request, server::ServerApi& server_api);
[[nodiscard]] http::Response cancel_event(const PageRequest& request,
                                          server::ServerApi& server_api);
[[nodiscard]] http::Response force_stop_event(const PageRequest& request,
                                              server::ServerApi& server_api);
[[nodiscard]] http::Response approve_event(const PageRequest& request,
                                           server::ServerApi& server_api);
[[nodiscard]] http::Response retry_event(const PageRequest& request, server::ServerApi& server_api);
/// This one can wait for a fetch, and so is not called on the loop.
[[nodiscard]] http::Response dispatch(const PageRequest& request, server::ServerApi& server_api);

[[nodiscard]] http::Response sign_in_page(const PageRequest& request);
[[nodiscard]] http::Response sign_in(const PageRequest& request);
[[nodiscard]] http::Response sign_out(const PageRequest& request);
/// For a request that may not do what it asks: 401, or 403 for a form that is not ours.
[[nodiscard]] http::Response turn_away(const PageRequest& request);

/// As JSON, a page or a line of text, by who has asked.
[[nodiscard]] http::Response failure(const PageRequest& request, int status,
                                     std::string_view cause);

}  // namespace heddle::dashboard
