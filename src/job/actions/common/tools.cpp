#include "job/actions/common/tools.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::actions {

std::string find_tool(const Invocation& step, std::string_view name) {
  return find_program(name, lookup(step.environment, "PATH"));
}

std::string run_tool(const Invocation& step, const Strings& argv, const StringMap& extra) {
  constexpr std::size_t kLinesShown = 8;
  auto result = step.job.run(argv, step.workspace(), extra);
  if (result.exit_code == 0) return std::move(result.out);
  auto said = words(trim(result.err).empty() ? result.out : result.err, "\n");
  if (said.size() > kLinesShown) said.erase(said.begin(), said.end() - kLinesShown);
  throw Error(cat(file_name(argv.front()), " failed with exit code ", result.exit_code,
                  said.empty() ? "" : ": ", join(said, "\n")));
}

void log_lines(const Invocation& step, std::string_view text) {
  auto lines = split(text, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (const auto& line : lines) step.job.log(line);
}

std::string path_of_job(const Invocation& step, std::string_view variable,
                        const std::string& fallback) {
  const auto given = lookup(step.environment, variable);
  if (given.empty()) return fallback;
  auto path = resolve_path(step.workspace(), given);
  const auto own = step.bound ? step.workspace() : parent_path(step.workspace());
  if (!given.starts_with('~') &&
      (is_within(path, own) || is_within(path, lookup(step.environment, "RUNNER_TEMP")))) {
    return path;
  }
  step.job.log(cat(variable, " lies outside the job's folders, and is set to ", fallback));
  return fallback;
}

void make_link(const std::string& target, const std::string& link) {
  if (::symlink(target.c_str(), link.c_str()) == 0 || errno == EEXIST) return;
  const int code = errno;
  throw_errno(cat("cannot create the link ", link), code);
}

void write_script(const std::string& path, std::string_view body) {
  write_file(path, cat("#!/bin/sh\n", body, '\n'));
  if (::chmod(path.c_str(), 0755) != 0) throw_errno("cannot make a script executable");
}

bool is_filled(const std::string& folder) {
  return is_directory(folder) && exists(folder + ".complete");
}

void fill_once(const Invocation& step, const std::string& folder,
               const std::function<void()>& fill) {
  if (is_filled(folder)) return;
  make_directories(parent_path(folder));
  const Fd lock = open_file(folder + ".lock", O_RDWR | O_CREAT);
  while (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw_errno("cannot lock a folder of the tool cache");
    step.job.check_for_stop();
    ::poll(nullptr, 0, 50);
  }
  if (is_filled(folder)) return;
  remove_tree(folder + ".complete");
  remove_tree(folder);
  try {
    fill();
  } catch (...) {
    remove_tree(folder);
    throw;
  }
  write_file(folder + ".complete", "");
}

}  // namespace heddle::actions
