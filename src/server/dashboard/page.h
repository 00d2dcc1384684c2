#pragma once

#include <string>
#include <string_view>

#include "output/html/html_pieces.h"
#include "server/dashboard/page_request.h"

// The frame of every page, and the pieces that several pages have.
namespace heddle::dashboard {

using output::badge;
using output::brief;
using output::fill;
using output::fill_if;
using output::Markup;

struct Page {
  std::string title;
  /// The path of the navigation link that the page belongs under.
  std::string_view tab;
  Markup body;
  /// The seconds after which the script fetches the page again; 0 for never.
  int refresh = 0;
  /// The script sends this value back in the header `heddle-stamp`, so that an unchanged page needs
  /// no body.
  std::string stamp;
  /// The status that colours the icon of the browser's tab.
  history::Status conclusion = history::Status::running;
  int status = 200;
};

[[nodiscard]] http::Response page_answer(const PageRequest& request, const Page& page);

struct Button {
  std::string_view label;
  /// The path that the button posts to.
  std::string path;
  /// "primary", "danger" or none.
  std::string_view style;
  /// If this is set, the browser asks for confirmation with this text.
  std::string question;
  /// The name of a field that the button sends as "true".
  std::string_view flag;
};

/// Until the browser has signed in, the button leads to the sign-in page. An anonymous reader gets
/// no button.
[[nodiscard]] Markup button_html(const PageRequest& request, const Button& button);
/// Returns the Cancel button for the task or run at `path`, or Force stop once that
/// `is_cancelling`.
[[nodiscard]] Markup cancel_html(const PageRequest& request, const std::string& path,
                                 bool is_cancelling);
[[nodiscard]] Markup form_key_html(const PageRequest& request);

[[nodiscard]] Markup heading_html(std::string_view title, const Markup& subject);
/// Returns nothing for an empty `body`.
[[nodiscard]] Markup section_html(std::string_view id, std::string_view title, const Markup& body);
/// Returns a card that says why there is nothing to show.
[[nodiscard]] Markup placeholder_html(const Markup& sentence);
/// Returns a card with a red badge before each sentence, or nothing if there are no sentences.
[[nodiscard]] Markup faults_html(std::string_view label, const Strings& sentences);
/// Returns a text such as "5 minutes ago", with the date as its tooltip.
[[nodiscard]] Markup age_html(double time);
[[nodiscard]] std::string time_since(double time);

}  // namespace heddle::dashboard
