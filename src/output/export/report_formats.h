#pragma once

#include <string>
#include <string_view>

#include "history/run_view.h"

// A run as one document, for `heddle report`.
namespace heddle::output {

struct ReportedRun {
  /// As `RunView::load` gives it.
  const history::RunView& view;
  /// Has its logs. Those of a job that was kept are in the folder of that run, beside this one.
  std::string folder;
  /// heddle's.
  std::string_view version;
  /// The path of its page on a server, under which its logs are; empty for a file.
  std::string address;
  /// How many workflows its event could not run, so that they are not part of it.
  std::size_t invalid_workflows = 0;
};

[[nodiscard]] std::string to_html(const ReportedRun& run);
[[nodiscard]] std::string to_markdown(const ReportedRun& run);
[[nodiscard]] std::string to_junit(const ReportedRun& run);
[[nodiscard]] std::string to_sarif(const ReportedRun& run);

}  // namespace heddle::output
