#include "rigs/storage_project.h"

#include <unistd.h>

namespace heddle::test {

Outcome StorageProject::attempt(std::string_view steps) const {
  prepare(steps);
  return heddle("run");
}

Strings StorageProject::run(std::string_view steps) const {
  const auto outcome = attempt(steps);
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  return trace();
}

Outcome StorageProject::attempt_on_small_disk(std::string_view folder,
                                              std::string_view steps) const {
  prepare(steps);
  return with_own_mounts(cat("cd ~ && disk=.cache/heddle/", folder,
                             " && mkdir -p $disk && mount -t tmpfs -o size=2m small $disk && cd - "
                             "&& exec \"$HEDDLE\" run"));
}

bool StorageProject::can_mount() const {
  return with_own_mounts("mount -t tmpfs small ~").code == 0;
}

void StorageProject::prepare(std::string_view steps) const {
  write("../trace", "");
  write_steps(replace_all(steps, "- trace: ", "- run: |\n    exec >> \"$TRACE\"\n    "));
}

Outcome StorageProject::with_own_mounts(const std::string& script) const {
  Strings argv = {"unshare", "--mount", "bash", "-c", script};
  if (::geteuid() != 0) argv.insert(argv.begin() + 1, "--map-root-user");
  auto result = capture({"", argv, environment, path()});
  return {result.exit_code, std::move(result.out), std::move(result.err)};
}

}  // namespace heddle::test
