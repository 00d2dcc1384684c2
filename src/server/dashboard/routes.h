#pragma once

#include "server/dashboard/request.h"

// What answers each path. dashboard.cpp has the table.
namespace heddle::dashboard {

// These read files or start a process, and so are not called on the server's loop.
[[nodiscard]] net::Answer overview_page(const Request& request);
[[nodiscard]] net::Answer repository_page(const Request& request);
[[nodiscard]] net::Answer event_page(const Request& request);
[[nodiscard]] net::Answer run_page(const Request& request);
[[nodiscard]] net::Answer gpus_page(const Request& request);
[[nodiscard]] net::Answer instances_page(const Request& request);
[[nodiscard]] net::Answer benchmarks_page(const Request& request);
[[nodiscard]] net::Answer dispatch_page(const Request& request);

[[nodiscard]] net::Answer raw_log(const Request& request);
/// What a page appends to the log of a running step.
[[nodiscard]] net::Answer log_tail(const Request& request);
[[nodiscard]] net::Answer download_artifact(const Request& request);

[[nodiscard]] net::Answer repositories_json(const Request& request);
[[nodiscard]] net::Answer workflows_json(const Request& request);
[[nodiscard]] net::Answer runs_json(const Request& request);
[[nodiscard]] net::Answer run_json(const Request& request);
[[nodiscard]] net::Answer log_json(const Request& request);
[[nodiscard]] net::Answer artifacts_json(const Request& request);
[[nodiscard]] net::Answer queue_json(const Request& request);
[[nodiscard]] net::Answer events_json(const Request& request);
[[nodiscard]] net::Answer event_json(const Request& request);
[[nodiscard]] net::Answer gpus_json(const Request& request);
[[nodiscard]] net::Answer instances_json(const Request& request);
[[nodiscard]] net::Answer metrics(const Request& request);

// These return at once. Each action serves both a form and the API.
[[nodiscard]] net::Answer cancel_run(const Request& request, serve::Desk& desk);
[[nodiscard]] net::Answer force_stop_run(const Request& request, serve::Desk& desk);
[[nodiscard]] net::Answer approve_job(const Request& request, serve::Desk& desk);
[[nodiscard]] net::Answer reject_job(const Request& request, serve::Desk& desk);
[[nodiscard]] net::Answer rerun(const Request& request, serve::Desk& desk);
[[nodiscard]] net::Answer cancel_event(const Request& request, serve::Desk& desk);
[[nodiscard]] net::Answer force_stop_event(const Request& request, serve::Desk& desk);
[[nodiscard]] net::Answer approve_event(const Request& request, serve::Desk& desk);
[[nodiscard]] net::Answer retry_event(const Request& request, serve::Desk& desk);
/// This one can wait for a fetch, and so is not called on the loop.
[[nodiscard]] net::Answer dispatch(const Request& request, serve::Desk& desk);

[[nodiscard]] net::Answer sign_in_page(const Request& request);
[[nodiscard]] net::Answer sign_in(const Request& request);
[[nodiscard]] net::Answer sign_out(const Request& request);
/// For a request that may not do what it asks: 401, or 403 for a form that is not ours.
[[nodiscard]] net::Answer turn_away(const Request& request);

/// As JSON, a page or a line of text, by who has asked.
[[nodiscard]] net::Answer failure(const Request& request, int status, std::string_view cause);

}  // namespace heddle::dashboard
