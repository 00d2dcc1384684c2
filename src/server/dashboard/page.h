#pragma once

#include <string>
#include <string_view>

#include "output/html/html_pieces.h"
#include "server/dashboard/page_request.h"

// The frame of every page, and the pieces that several have.
namespace heddle::dashboard {

using output::badge;
using output::brief;
using output::fill;
using output::fill_if;
using output::Markup;

struct Page {
  std::string title;
  /// The path of the navigation's link that it belongs under.
  std::string_view tab;
  Markup body;
  /// The seconds after which the script fetches it again; 0 for never.
  int refresh = 0;
  /// The script sends this back, and `is_unchanged` compares it.
  std::string stamp;
  /// Colours the browser's tab.
  std::string_view conclusion = "running";
  int status = 200;
};

[[nodiscard]] http::Response page_answer(const PageRequest& request, const Page& page);
[[nodiscard]] bool is_unchanged(const PageRequest& request, std::string_view stamp);

struct Button {
  std::string_view label;
  /// What it posts to.
  std::string path;
  /// "primary", "danger" or none.
  std::string_view style;
  /// If set, the browser asks this first.
  std::string question;
  /// The name of a field that it sends as "true".
  std::string_view flag;
};

/// Until the browser has signed in, it leads there. A page that anyone may read has none.
[[nodiscard]] Markup button_html(const PageRequest& request, const Button& button);
/// For a task's or run's page at `path`. Once that `is_cancelling`, it offers a forced stop.
[[nodiscard]] Markup cancel_html(const PageRequest& request, const std::string& path,
                                 bool is_cancelling);
[[nodiscard]] Markup form_key_html(const PageRequest& request);
[[nodiscard]] std::string sign_in_path(const PageRequest& request);

[[nodiscard]] Markup heading_html(std::string_view title, const Markup& subject);
/// Nothing for an empty `body`.
[[nodiscard]] Markup section_html(std::string_view id, std::string_view title, const Markup& body);
/// A card that says why there is nothing to show.
[[nodiscard]] Markup vacancy_html(const Markup& sentence);
/// A card with a red badge before each sentence; nothing for none.
[[nodiscard]] Markup faults_html(std::string_view label, const Strings& sentences);
/// "5 minutes ago", with the date as its tooltip.
[[nodiscard]] Markup age_html(double time);
[[nodiscard]] std::string time_since(double time);

}  // namespace heddle::dashboard
