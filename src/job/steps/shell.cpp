#include "job/steps/shell.h"

#include "support/base/error.h"
#include "support/os/process.h"

namespace heddle::job {
namespace {

std::string_view standard_arguments(std::string_view name) {
  if (name == "bash") return "--noprofile --norc -e -o pipefail {0}";
  if (name == "sh") return "-e {0}";
  if (name == "python") return "{0}";
  if (name == "pwsh" || name == "powershell") return "-command \". '{0}'\"";
  if (name == "cmd") throw Error("the shell \"cmd\" exists only on Windows");
  throw Error(cat("unknown shell ", quote(name),
                  "; use bash, sh, python or pwsh, or a command with {0} for the script, such as ",
                  quote(cat(name, " {0}"))));
}

}  // namespace

Strings split_arguments(std::string_view line) {
  Strings arguments;
  bool quoted = false;
  bool in_word = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (is_space(line[at]) && !quoted) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) arguments.emplace_back();
    if (line.substr(at, 2) == "\\\"") {
      arguments.back() += line[++at];
    } else if (line[at] == '"') {
      quoted = !quoted;
    } else {
      arguments.back() += line[at];
    }
  }
  return arguments;
}

Shell::Shell(std::string_view setting, std::string_view search_path)
    : words_(split_arguments(setting)) {
  if (words_.empty()) {
    program_ = find_program("bash", search_path);
    words_ = {program_.empty() ? "sh" : "bash", "-e", "{0}"};
  } else if (words_.size() == 1) {
    words_ = split_arguments(cat(words_[0], ' ', standard_arguments(ascii_lower(words_[0]))));
  } else if (!contains(setting, "{0}")) {
    throw Error(
        cat("the shell ", quote(setting), " needs {0} where the script's path should stand"));
  }
  if (program_.empty() && !contains(words_[0], "{0}"))
    program_ = find_program(words_[0], search_path);
}

bool Shell::is_powershell() const {
  return words_[0] == "pwsh" || words_[0] == "powershell";
}

std::string_view Shell::extension() const {
  if (is_powershell()) return ".ps1";
  if (words_[0] == "python") return ".py";
  return words_[0] == "bash" || words_[0] == "sh" ? ".sh" : "";
}

std::string Shell::wrap(const std::string& script) const {
  if (!is_powershell()) return script;
  return cat("$ErrorActionPreference = 'stop'\n", script,
             "\nif (Test-Path -LiteralPath variable:\\LASTEXITCODE) { exit $LASTEXITCODE }");
}

Strings Shell::command_line(std::string_view script_path) const {
  Strings line;
  for (const auto& word : words_) line.push_back(replace_all(word, "{0}", script_path));
  return line;
}

}  // namespace heddle::job
