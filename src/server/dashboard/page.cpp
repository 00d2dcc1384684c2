#include "server/dashboard/page.h"

#include <algorithm>
#include <array>

#include "output/html/html_sections.h"
#include "output/terminal/history_report.h"
#include "server/dashboard/assets.h"
#include "server/dashboard/routes.h"
#include "support/base/digest.h"
#include "support/base/timestamp.h"

namespace heddle::dashboard {
namespace {

constexpr const char* kFrame = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{} · heddle</title>
{}
<link rel="stylesheet" href="/dashboard.css?{}">
<script type="module" src="/dashboard.js?{}"></script>
</head>
<body{}>
<nav><div><a class="brand" href="{}">{}</a>{}</div></nav>
<p class="offline" role="status">The server does not answer, so this may be out of date.</p>
<main>
{}</main>
<footer>heddle {}</footer>
</body>
</html>
)";

std::string digest_of_assets() {
  static const auto digest =
      to_hex(sha256(cat(output::style_sheet(), own_style_sheet(), own_script()))).substr(0, 12);
  return digest;
}

/// Returns the page of all the runs that the request may see.
std::string home_path(const PageRequest& request) {
  return request.is_anonymous ? "/runs/" + request.overview.repositories[0].name : "/";
}

Markup sign_in_link(const PageRequest& request, std::string_view label,
                    std::string_view style = "") {
  const auto next =
      request.http_request.method == "GET" ? url_encoded(request.http_request.path, "-._/") : "";
  return fill(R"(<a class="button {}" href="/sign-in{}" title="Sign in with the token">{}</a>)",
              style, fill_if("?next={}", next), label);
}

Markup navigation(const PageRequest& request, std::string_view tab) {
  if (request.is_anonymous) {
    return fill(R"(<a href="{}" aria-current="{}">Runs</a>)"
                R"(<a href="/benchmarks/{}" aria-current="{}">Benchmarks</a>{})",
                home_path(request), tab == "/" ? "page" : "false",
                request.overview.repositories[0].name, tab == "/benchmarks" ? "page" : "false",
                sign_in_link(request, "Sign in"));
  }
  if (!request.access.may_read) return {};
  constexpr std::array<std::array<std::string_view, 2>, 5> kTabs = {{{"/", "Runs"},
                                                                     {"/gpus", "GPUs"},
                                                                     {"/instances", "Instances"},
                                                                     {"/benchmarks", "Benchmarks"},
                                                                     {"/dispatch", "Dispatch"}}};
  Markup links;
  for (const auto& [path, title] : kTabs)
    links.add(R"(<a href="{}" aria-current="{}">{}</a>)", path, path == tab ? "page" : "false",
              title);
  return fill("{}{}", links,
              request.access.form_key.empty() ? sign_in_link(request, "Sign in")
                                              : button_html(request, {"Sign out", "/sign-out"}));
}

Markup script_attributes(const PageRequest& request, const Page& page) {
  Markup out;
  if (page.refresh > 0) out.add(R"( data-refresh="{}" data-stamp="{}")", page.refresh, page.stamp);
  // A browser leaves the cookie out when a link on another site, such as a status, leads here. The
  // browser does send the cookie when the page asks for itself.
  const auto fetch_site = lookup(request.http_request.headers, "sec-fetch-site");
  if (request.access.form_key.empty() && request.http_request.method == "GET" &&
      (fetch_site == "cross-site" || (fetch_site.empty() && !request.access.may_read)))
    out += fill(" data-recheck");
  return out;
}

std::string_view status_title(int status) {
  if (status == 404) return "Not found";
  return status >= 500 ? "Something went wrong" : "Refused";
}

}  // namespace

http::Response page_answer(const PageRequest& request, const Page& page) {
  const auto digest = digest_of_assets();
  return {page.status,
          {{"Content-Type", "text/html; charset=utf-8"}},
          fill(kFrame, brief(page.title), output::tab_icon_html(name_of(page.conclusion)), digest,
               digest, script_attributes(request, page), home_path(request), output::brand_html(),
               navigation(request, page.tab), page.body,
               request.access.may_read ? request.options.version : "")
              .source()};
}

http::Response failure(const PageRequest& request, int status, std::string_view cause) {
  if (request.is_for_api()) return json_answer(expr::Object{{"error", cause}}, status);
  if (!contains(lookup(request.http_request.headers, "accept"), "text/html"))
    return http::Response::text(status, brief(cause, 2000));
  const auto body = fill(R"({}{}<p><a class="button" href="{}">All runs</a></p>)",
                         heading_html(status_title(status), ""),
                         faults_html(cat(status), {std::string(cause)}), home_path(request));
  return page_answer(request, {.title = std::string(status_title(status)),
                               .body = body,
                               .conclusion = history::Status::failure,
                               .status = status});
}

Markup form_key_html(const PageRequest& request) {
  return fill(R"(<input type="hidden" name="{}" value="{}">)", kFormKey, request.access.form_key);
}

Markup button_html(const PageRequest& request, const Button& button) {
  if (request.is_anonymous) return {};
  if (request.access.form_key.empty()) return sign_in_link(request, button.label, button.style);
  return fill(
      R"(<form method="post" action="{}"{}>{}{}<button class="button {}">{}</button></form>)",
      button.path, fill_if(R"( data-question="{}")", button.question), form_key_html(request),
      fill_if(R"(<input type="hidden" name="{}" value="true">)", button.flag), button.style,
      button.label);
}

Markup cancel_html(const PageRequest& request, const std::string& path, bool is_cancelling) {
  if (!is_cancelling) return button_html(request, {"Cancel", path + "/cancel"});
  return button_html(request, {"Force stop", path + "/force-stop", "danger",
                               "The run is cleaning up. Stop its clean-up steps too? What they "
                               "would have removed or released then stays."});
}

Markup heading_html(std::string_view title, const Markup& subject) {
  return fill(R"(<header class="run"><h1>{}</h1>{}</header>)", brief(title),
              fill_if(R"(<p class="lead">{}</p>)", subject));
}

Markup section_html(std::string_view id, std::string_view title, const Markup& body) {
  if (body.empty()) return {};
  return fill(R"(<section id="{}"><h2>{}</h2>{}</section>)", id, brief(title), body);
}

Markup placeholder_html(const Markup& sentence) {
  return fill(R"(<p class="card vacancy">{}</p>)", sentence);
}

Markup faults_html(std::string_view label, const Strings& sentences) {
  Markup items;
  for (const auto& sentence : sentences) {
    items.add(R"(<li>{}<p class="lines">{}</p></li>)", badge("bad", label), brief(sentence, 2000));
  }
  return fill_if(R"(<ul class="card faults" role="alert">{}</ul>)", items);
}

Markup age_html(double time) {
  const auto date = iso_timestamp(time);
  return fill(R"(<time datetime="{}" title="{} UTC">{}</time>)", date,
              replace_all(date.substr(0, 19), "T", " "), output::age_of(time));
}

std::string time_since(double time) {
  return format_duration(std::clamp(wall_time() - time, 0.0, 1e9));
}

}  // namespace heddle::dashboard
