#include "rigs/project.h"

#include <fcntl.h>
#include <net/if.h>
#include <poll.h>
#include <sys/stat.h>

#include "rigs/paths.h"
#include "support/base/clock.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "workflow/expr/json.h"

namespace heddle::test {

TemporaryFolder::TemporaryFolder()
    : path_(real_path(cat(testing::TempDir(), "/heddle tést ", random_token().substr(0, 10)))) {
  make_directories(path_);
}

TemporaryFolder::~TemporaryFolder() {
  remove_tree(path_);
}

std::string TemporaryFolder::path(std::string_view relative) const {
  return resolve_path(path_, relative);
}

void TemporaryFolder::write(std::string_view relative, std::string_view content) const {
  make_directories(parent_path(path(relative)));
  write_file(path(relative), content);
  if (content.starts_with("#!")) ::chmod(path(relative).c_str(), 0755);
}

expr::Value Outcome::json() const {
  return expr::parse_json(out, expr::JsonDialect::lenient);
}

Project::Project() {
  environment = {{"PATH", cat(path("../bin"), ':', get_variable("PATH"))},
                 {"HOME", path("../home")},
                 {"LANG", "C.UTF-8"},
                 {"TRACE", path("../trace")},
                 {"HEDDLE", program_path()},
                 {"HEDDLE_LOCK_DIR", path("../locks")},
                 {"HEDDLE_KFD_DIR", path("../kfd")},
                 {"HEDDLE_NVML_LIBRARY", path("../no-nvml.so")},
                 {"HEDDLE_ISOLATION", "none"},
                 {"DOCKER_HOST", "unix://" + path("../none.sock")},
                 {"GIT_CONFIG_NOSYSTEM", "1"}};
  write("../trace", "");
  write(
      "../home/.gitconfig",
      cat("[user]\nname = Example\nemail = dev@example.com\n[protocol \"file\"]\nallow = always\n",
          "[url \"", path("../remotes"), "/\"]\ninsteadOf = https://github.com/\n"));
  make_directories(path());
  shell("git init -q -b main . && git remote add origin https://github.com/example/project.git");
}

std::string Project::path(std::string_view relative) const {
  return resolve_path(folder_.path("project"), relative);
}

void Project::write(std::string_view relative, std::string_view content) const {
  folder_.write(path(relative), content);
}

void Project::write_steps(std::string_view steps) const {
  write_workflow(cat("on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:",
                     replace_all(steps, "\n", "\n      "), '\n'));
}

std::string Project::shell(const std::string& script) const {
  const auto result = capture({"", {"bash", "-ec", script}, environment, path()});
  if (result.exit_code != 0) throw Error(cat(script, ": ", result.out, result.err));
  return std::string(trim(result.out));
}

pid_t Project::start(const std::string& arguments) const {
  const auto out = open_file(path("../out"), O_WRONLY | O_CREAT | O_TRUNC);
  const auto err = open_file(path("../err"), O_WRONLY | O_CREAT | O_TRUNC);
  return spawn({"", {"bash", "-c", "exec \"$HEDDLE\" " + arguments}, environment, path()},
               {-1, out.get(), err.get()}, Grouping::own_session);
}

Outcome Project::finish(pid_t pid) const {
  const int code = wait_for_exit(pid);
  return {code, read_file(path("../out"), 512 * kMebibyte), read_file(path("../err"), kMebibyte)};
}

Outcome Project::heddle(const std::string& arguments) const {
  return finish(start(arguments));
}

Strings Project::trace() const {
  auto lines = split(read_file(path("../trace"), kMebibyte), '\n');
  lines.pop_back();
  return lines;
}

void Project::await(const std::string& line) const {
  if (!eventually([&] { return has(trace(), line); }))
    throw Error(cat("the trace never got the line ", quote(line)));
}

bool only_loopback_exists() {
  auto* interfaces = ::if_nameindex();
  const bool alone =
      interfaces != nullptr && interfaces[0].if_index != 0 && interfaces[1].if_index == 0;
  ::if_freenameindex(interfaces);
  return alone;
}

bool eventually(const std::function<bool()>& condition) {
  for (const Instant deadline = now() + 60; now() < deadline; ::poll(nullptr, 0, 10)) {
    if (condition()) return true;
  }
  return false;
}

}  // namespace heddle::test
