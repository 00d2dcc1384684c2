#include "cli/manual/manual.h"
#include "output/terminal/folding.h"
#include "output/terminal/terminal.h"

namespace heddle::cli {
namespace {

/// Folds `text` into lines of 80 columns.
std::string wrapped(std::string_view text) {
  constexpr std::size_t kWidth = 80;
  return output::folded(text, kWidth) + '\n';
}

std::string help_row(std::string_view term, std::size_t indent, std::string_view text) {
  const auto start = cat("  ", term, "  ");
  return start.size() <= indent
             ? wrapped(cat(output::padded(start, indent), text))
             : cat("  ", term, '\n', wrapped(cat(std::string(indent, ' '), text)));
}

}  // namespace

std::string overview(Subcommands commands) {
  constexpr std::size_t kIndent = 15;
  auto out = wrapped(cat("heddle ", kPurpose, '.')) + R"(
Usage: heddle COMMAND [FLAGS]
       heddle EVENT [FLAGS]     short for heddle run EVENT
       heddle --version
)";
  std::string_view heading;
  for (const auto& command : commands) {
    if (command.heading != heading) out += cat('\n', command.heading, ":\n");
    heading = command.heading;
    out += help_row(command.name, kIndent, command.summary);
  }
  return out + R"(
Examples:
  heddle run
  heddle run pull_request --pr-label gpu -s HF_TOKEN
  heddle run --help
)";
}

std::string help_text(const Description& command) {
  constexpr std::size_t kIndent = 29;
  auto out = cat(wrapped(command.about), "\nUsage: ", command.usage(), '\n');
  for (const auto& heading : command.headings()) {
    out += cat('\n', heading, ":\n");
    for (const auto& each : command.parameters) {
      if (each.heading == heading)
        out += help_row(trim(cat(join(each.names), ' ', each.value)), kIndent, each.help);
    }
  }
  return cat(out, "\nExamples:\n  ", join(command.examples, "\n  "), '\n');
}

}  // namespace heddle::cli
