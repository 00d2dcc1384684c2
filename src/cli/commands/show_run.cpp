#include <unistd.h>

#include "cli/commands/commands.h"
#include "output/export/report_formats.h"
#include "output/terminal/folding.h"
#include "output/terminal/history_report.h"
#include "output/terminal/summary.h"
#include "run/setup/exit_code.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::cli {
namespace {

std::string choose_format(const ReportRequest& request) {
  const auto formats = words("html markdown junit sarif");
  if (has(formats, request.format)) return request.format;
  if (!request.format.empty())
    throw InvalidInput(
        cat("--format ", quote(request.format), ": ", suggest(request.format, formats)));
  const auto name = ascii_lower(request.output);
  if (name.ends_with(".md")) return "markdown";
  if (name.ends_with(".xml")) return "junit";
  return name.ends_with(".sarif") || name.ends_with(".json") ? "sarif" : "html";
}

std::string render(const output::ReportedRun& run, std::string_view format) {
  if (format == "markdown") return output::to_markdown(run);
  if (format == "junit") return output::to_junit(run);
  return format == "sarif" ? output::to_sarif(run) : output::to_html(run);
}

}  // namespace

int show_run(const run::RunChoice& which, bool json) {
  const auto past = run::past_runs_in(which.directory);
  const int number = past.find(which.run);
  const auto view = past.load(number);
  if (json) {
    output::print(output::run_as_json(view, past.folder_of(number)));
  } else {
    output::print_folded(output::describe_in_full(view, past.folder_of(number),
                                                  output::Palette::for_descriptor(STDOUT_FILENO)));
  }
  return run::kExitSuccess;
}

int write_report(const ReportRequest& request) {
  const auto format = choose_format(request);
  const auto past = run::past_runs_in(request.which.directory);
  const int number = past.find(request.which.run);
  const auto folder = past.folder_of(number);
  const auto document = render({past.load(number), folder, request.version}, format);

  auto output = request.output;
  // Nobody wants to read HTML on a terminal.
  if (output.empty() && format == "html" && ::isatty(STDOUT_FILENO) == 1)
    output = folder + "/report.html";
  if (output.empty() || output == "-") {
    output::print(document);
    return run::kExitSuccess;
  }
  const auto path = resolve_typed_path(current_directory(), output);
  make_directories(parent_path(path));
  write_file(path, document);
  output::print(cat("The report of run ", number, ": ", printable(path), '\n'));
  return run::kExitSuccess;
}

}  // namespace heddle::cli
