#pragma once

#include <string>
#include <string_view>

#include "history/run_view.h"

// A run as one document, for `heddle report`.
namespace heddle::output {

struct ReportedRun {
  /// The run, as `RunView::load` returns it.
  const history::RunView& view;
  /// The run's folder, which has its logs. A kept job's log is in the earlier run's folder, beside
  /// this one.
  std::string folder;
  /// The version of heddle.
  std::string_view version;
  /// The URL path of the run's page on a server, under which its logs are; empty for a report file.
  std::string address;
  /// The number of workflows that the run's event could not run, and that are not part of the run.
  std::size_t invalid_workflows = 0;
};

[[nodiscard]] std::string to_html(const ReportedRun& run);
[[nodiscard]] std::string to_markdown(const ReportedRun& run);
[[nodiscard]] std::string to_junit(const ReportedRun& run);
[[nodiscard]] std::string to_sarif(const ReportedRun& run);

}  // namespace heddle::output
