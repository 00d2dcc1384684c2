#include "server/dashboard/dashboard.h"

#include <malloc.h>

#include <array>
#include <cstdint>

#include "output/html/html_sections.h"
#include "server/dashboard/assets.h"
#include "server/dashboard/public_access.h"
#include "server/dashboard/routes.h"

namespace heddle::dashboard {
namespace {

using Reader = http::Response (*)(const PageRequest&);
using Action = http::Response (*)(const PageRequest&, server::ServerApi&);

/// `reading_unless_public` is for a path that names a repository or an event.
enum class Needs : std::uint8_t { nothing, reading_unless_public, reading, acting };

struct Route {
  std::string_view method;
  /// A part that starts with a colon matches any text, and gives that text its name.
  std::string_view path;
  Reader reader = nullptr;
  Action action = nullptr;
  Needs needs = Needs::reading;
  /// The route is answered on the server's loop, and not on another thread.
  bool is_quick = false;
};

constexpr Route get(std::string_view path, Reader reader) {
  return {"GET", path, reader};
}
constexpr Route get_if_public(std::string_view path, Reader reader) {
  return {"GET", path, reader, nullptr, Needs::reading_unless_public};
}
constexpr Route post(std::string_view path, Action action) {
  return {"POST", path, nullptr, action, Needs::acting, true};
}
constexpr Route slow_post(std::string_view path, Action action) {
  return {"POST", path, nullptr, action, Needs::acting};
}
constexpr Route quick(std::string_view method, std::string_view path, Reader reader, Needs needs) {
  return {method, path, reader, nullptr, needs, true};
}

/// An asset can be cached, since a page's link to it has a digest of its content.
http::Response asset(const char* type, std::string content) {
  return {200, {{"Content-Type", type}, {"Cache-Control", "max-age=86400"}}, std::move(content)};
}

http::Response style_sheet_file(const PageRequest& /*request*/) {
  return asset("text/css; charset=utf-8", cat(output::style_sheet(), own_style_sheet()));
}

http::Response script_file(const PageRequest& /*request*/) {
  return asset("text/javascript; charset=utf-8", std::string(own_script()));
}

http::Response health(const PageRequest& request, server::ServerApi& server_api) {
  if (const auto fault = server_api.storage_fault(); !fault.empty()) {
    // The cause names paths, so it needs the token.
    return http::Response::text(
        503, cat("events cannot be stored", request.access.may_read ? ": " + fault : ""));
  }
  return server_api.overview().is_stopping ? http::Response::text(503, "stopping")
                                           : http::Response::text(200, "ok");
}

constexpr std::array kRoutes = {
    get("/", overview_page),
    get_if_public("/runs/:owner/:name", repository_page),
    get_if_public("/runs/:owner/:name/:run", run_page),
    get_if_public("/runs/:owner/:name/:run/jobs/:job/log", raw_log),
    get_if_public("/runs/:owner/:name/:run/jobs/:job/tail", log_tail),
    get_if_public("/runs/:owner/:name/:run/artifacts/:artifact", download_artifact),
    get_if_public("/events/:event", event_page),
    get("/gpus", gpus_page),
    get("/instances", instances_page),
    get("/benchmarks", benchmarks_page),
    get_if_public("/benchmarks/:owner/:name", benchmarks_page),
    get("/dispatch", dispatch_page),
    get("/metrics", metrics),
    Route{"GET", "/healthz", nullptr, health, Needs::nothing, true},

    // The sign-in page needs these routes, and they show nothing about the server.
    quick("GET", "/dashboard.css", style_sheet_file, Needs::nothing),
    quick("GET", "/dashboard.js", script_file, Needs::nothing),
    quick("GET", "/sign-in", sign_in_page, Needs::nothing),
    quick("POST", "/sign-in", sign_in, Needs::nothing),
    quick("POST", "/sign-out", sign_out, Needs::acting),

    get("/api/repositories", repositories_json),
    get("/api/repositories/:owner/:name/workflows", workflows_json),
    get_if_public("/api/runs/:owner/:name", runs_json),
    get_if_public("/api/runs/:owner/:name/:run", run_json),
    get_if_public("/api/runs/:owner/:name/:run/jobs/:job/log", log_json),
    get_if_public("/api/runs/:owner/:name/:run/artifacts", artifacts_json),
    get("/api/queue", queue_json),
    get("/api/events", events_json),
    get_if_public("/api/events/:event", event_json),
    get("/api/gpus", gpus_json),
    get("/api/instances", instances_json),

    // Each action is also under /api.
    post("/runs/:owner/:name/:run/cancel", cancel),
    post("/runs/:owner/:name/:run/force-stop", force_stop),
    post("/runs/:owner/:name/:run/rerun", rerun),
    post("/runs/:owner/:name/:run/jobs/:job/approve", approve_job),
    post("/runs/:owner/:name/:run/jobs/:job/reject", reject_job),
    post("/events/:event/cancel", cancel),
    post("/events/:event/force-stop", force_stop),
    post("/events/:event/approve", approve_event),
    post("/events/:event/retry", retry_event),
    slow_post("/repositories/:owner/:name/dispatch", dispatch),
};

std::optional<StringMap> match(const Route& route, const PageRequest& request) {
  const bool is_action_of_api =
      route.action != nullptr && route.needs == Needs::acting && request.is_for_api();
  const auto given =
      words(without_prefix(request.http_request.path, is_action_of_api ? "/api" : ""), "/");
  const auto wanted = words(route.path, "/");
  if (given.size() != wanted.size()) return std::nullopt;
  StringMap named;
  for (std::size_t at = 0; at < given.size(); ++at) {
    if (wanted[at].starts_with(':')) {
      named[wanted[at].substr(1)] = given[at];
    } else if (wanted[at] != given[at]) {
      return std::nullopt;
    }
  }
  return named;
}

template <typename Work>
http::Response or_failure(const PageRequest& request, const Work& work) {
  // Errors about files name their paths, which an anonymous reader must not see.
  const auto cause_of = [&](const std::exception& error) {
    return request.is_anonymous ? "this cannot be shown; sign in to see why" : error.what();
  };
  try {
    return work();
  } catch (const server::NotFound& error) {
    return failure(request, 404, error.what());
  } catch (const Malformed& error) {
    return failure(request, 400, error.what());
  } catch (const InvalidInput& error) {
    return failure(request, 409, cause_of(error));
  } catch (const std::exception& error) {
    return failure(request, 500, cause_of(error));
  }
}

http::Response with_security_headers(http::Response answer) {
  // A header that the response already has is kept.
  answer.headers.insert({{"Content-Security-Policy",
                          "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
                          "connect-src 'self'; form-action 'self'; base-uri 'none'; "
                          "frame-ancestors 'none'"},
                         {"X-Content-Type-Options", "nosniff"},
                         {"X-Frame-Options", "DENY"},
                         {"Cross-Origin-Resource-Policy", "same-origin"},
                         {"Referrer-Policy", "same-origin"},
                         {"Cache-Control", "no-store"}});
  return answer;
}

bool is_allowed(const Route& route, const Access& access) {
  return route.needs == Needs::nothing ||
         (route.needs == Needs::acting ? access.may_act : access.may_read);
}

void fill_from_server(PageRequest& request, server::ServerApi& server_api) {
  request.overview = server_api.overview();
  request.storage_fault = server_api.storage_fault();
  if (const auto id = lookup(request.named, "event"); !id.empty())
    request.found_task = server_api.find_task(id);
  request.workflows_at = [&server_api](const std::string& repository, const std::string& ref) {
    return server_api.workflows_at(repository, ref);
  };
}

http::Response answer_route(const Route& route, PageRequest request,
                            server::ServerApi& server_api) {
  if (!is_allowed(route, request.access) &&
      (route.needs != Needs::reading_unless_public || !admit_anonymously(request, server_api)))
    return deny_access(request);
  const auto work = [route, &server_api](const PageRequest& filled) {
    return route.action != nullptr ? route.action(filled, server_api) : route.reader(filled);
  };
  return or_failure(request, [&]() -> http::Response {
    if (route.needs != Needs::nothing && !request.is_anonymous)
      fill_from_server(request, server_api);
    if (route.is_quick) return work(request);
    return {.later = [work, request = std::move(request)] {
      auto answer = with_security_headers(or_failure(request, [&] { return work(request); }));
      // Otherwise an idle server would stay as large as its largest page has made it.
      static_cast<void>(::malloc_trim(0));
      return answer;
    }};
  });
}

http::Response route_request(PageRequest request, server::ServerApi& server_api) {
  const auto method = request.http_request.method == "HEAD" ? "GET" : request.http_request.method;
  Strings allowed;
  for (const auto& route : kRoutes) {
    auto named = match(route, request);
    if (!named) continue;
    allowed.emplace_back(route.method);
    if (route.method != method) continue;
    request.named = std::move(*named);
    return answer_route(route, std::move(request), server_api);
  }
  if (!request.access.may_read) return deny_access(request);
  const auto path = quote(request.http_request.path);
  if (allowed.empty()) return failure(request, 404, "there is nothing at " + path);
  auto answer = failure(request, 405, cat(path, " takes only ", join(allowed, " and ")));
  answer.headers["Allow"] = join(allowed);
  return answer;
}

}  // namespace

http::Response answer(const http::Request& http_request, server::ServerApi& server_api,
                      const Options& options) {
  return with_security_headers(route_request(
      {http_request, {}, options, access_of(http_request, options, wall_time())}, server_api));
}

}  // namespace heddle::dashboard
