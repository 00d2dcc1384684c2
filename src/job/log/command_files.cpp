#include "job/log/command_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support/base/error.h"
#include "support/base/unicode.h"
#include "support/os/files.h"

namespace heddle::job {
namespace {

constexpr std::size_t kMaxFileSize = 16 * kMebibyte;
constexpr std::size_t kMaxSummarySize = kMebibyte;

std::size_t size_of(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)
             ? static_cast<std::size_t>(status.st_size)
             : 0;
}

/// PowerShell may write UTF-16, with CRLF. In UTF-8, a carriage return is content.
std::string decoded(const std::string& bytes) {
  auto text = decode_text(bytes);
  return bytes.ends_with(text) ? text : normalize_text(text);
}

}  // namespace

void read_assignments(std::string_view text,
                      const std::function<void(const std::string&, const std::string&)>& assign) {
  int number = 0;
  const auto take_line = [&] {
    const auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    ++number;
    return line;
  };
  while (!text.empty()) {
    const auto line = take_line();
    if (line.empty()) continue;
    const auto equals = line.find('=');
    const auto arrows = line.find("<<");
    const std::string name(line.substr(0, std::min(equals, arrows)));
    if (equals == arrows || name.empty() || (arrows < equals && arrows + 2 == line.size())) {
      throw Error(cat("line ", number,
                      " is neither NAME=VALUE nor NAME<<DELIMITER; a value of several lines needs "
                      "the second form"));
    }
    if (equals < arrows) {
      assign(name, std::string(line.substr(equals + 1)));
      continue;
    }
    const int opened = number;
    const auto block = text;
    std::size_t length = 0;
    while (true) {
      if (text.empty())
        throw Error(cat("the value that starts on line ", opened,
                        " never ends; put its delimiter on a line of its own"));
      const auto content = take_line();
      if (content == line.substr(arrows + 2)) break;
      length = static_cast<std::size_t>(content.end() - block.begin());
    }
    assign(name, std::string(block.substr(0, length)));
  }
}

CommandFiles::CommandFiles(const std::string& prefix, ArtifactSubjects& subjects)
    : subjects_(subjects) {
  write_file(paths_["artifacts_list"] = prefix + "_artifacts_list", subjects.list());
  for (const char* name : {"artifacts", "env", "output", "path", "state", "step_summary"}) {
    write_file(paths_[name] = cat(prefix, '_', name), "");
  }
}

CommandFiles::~CommandFiles() {
  for (const auto& entry : paths_) ::unlink(entry.second.c_str());
}

void CommandFiles::apply(JobLog& log, CommandHandler& commands, JobEffects& job,
                         StepEffects& step) const {
  for (const auto& [name, path] : paths_) {
    const auto size = name == "artifacts_list" ? 0 : size_of(path);
    if (size == 0) continue;
    if (name == "step_summary" && size > kMaxSummarySize) {
      log.annotate({"error",
                    "$GITHUB_STEP_SUMMARY is dropped: it is larger than the limit of 1 MiB", "",
                    ""});
      continue;
    }
    try {
      const auto text = decoded(read_file(path, kMaxFileSize));
      if (name == "env") {
        read_assignments(text, [&](const auto& key, const auto& value) {
          commands.export_variable(key, value);
        });
      } else if (name == "output") {
        read_assignments(text,
                         [&](const auto& key, const auto& value) { step.outputs.set(key, value); });
      } else if (name == "state") {
        read_assignments(text,
                         [&](const auto& key, const auto& value) { step.state[key] = value; });
      } else if (name == "artifacts") {
        subjects_.declare(text);
      } else if (name == "path") {
        for (const auto& folder : words(text, "\r\n")) job.prepend_path(folder);
      } else {
        log.report(protocol::StepSummary{text});
      }
    } catch (const Error& error) {
      step.error = cat("$GITHUB_", ascii_upper(name), ": ", error.what());
    }
  }
}

}  // namespace heddle::job
