#include "cli/manual/manual.h"

namespace heddle::cli {
namespace {

constexpr std::string_view kManTail = R"(.SH EXIT STATUS
.TP
.B 0
Every job that should run succeeded, or nothing was triggered.
.TP
.B 1
A job failed or timed out, or a gate failed.
.TP
.B 2
A workflow, input, flag or setting is invalid; nothing ran.
.TP
.B 3
Nothing failed, but a job had no host.
.TP
.B 130
The run was cancelled.
.SH FILES
.TP
.IR \(ti/.config/heddle/config.yml ", " /etc/heddle/config.yml
The machine's settings: hosts, providers, secrets and what is served.
.TP
.I .github/heddle.yml
A repository's settings.
.TP
.IR \(ti/.local/state/heddle ", " \(ti/.cache/heddle
Runs and their logs; workspaces and caches.
The XDG variables move them.
.TP
.I /run/lock/heddle
The leases of all users.
HEDDLE_LOCK_DIR moves it.
.SH SEE ALSO
The manual is installed in
.IR share/doc/heddle .
)";

/// Escapes `text` for roff, so that a reader can copy it from the page into a shell.
std::string roff(std::string_view text) {
  auto out = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
  return "\\&" + replace_all(replace_all(out, "'", "\\(aq"), "~", "\\(ti");
}

std::string man_section(const Description& command) {
  auto out = cat(".SS ", roff(command.usage()), '\n', roff(command.about), '\n');
  for (const auto& each : command.parameters) {
    out += cat(".TP\n\\fB", roff(join(each.names)), each.is_flag() ? " " : "", "\\fI",
               roff(each.value), "\\fR\n", roff(each.help), ".\n");
  }
  out += ".PP\nExamples:\n.RS\n.EX\n";
  for (const auto& example : command.examples) out += roff(example) + '\n';
  return out + ".EE\n.RE\n";
}

}  // namespace

std::string man_page(Subcommands commands) {
  auto out =
      cat(".TH HEDDLE 1 \"\" \"heddle " HEDDLE_VERSION "\"\n.nh\n.ad l\n.SH NAME\nheddle \\- ",
          kPurpose,
          "\n.SH SYNOPSIS\n.B heddle\n.I COMMAND\n.RI [ FLAGS ]\n.br\n"
          ".B heddle\n.I EVENT\n.RI [ FLAGS ]\n.SH COMMANDS\n");
  for (const auto& command : commands) out += man_section(command.describe());
  return cat(out, kManTail);
}

}  // namespace heddle::cli
