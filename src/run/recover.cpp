#include "run/recover.h"

#include "isolation/container_record.h"
#include "report/terminal.h"
#include "run/exit_code.h"

namespace heddle::run {
namespace {

Strings describe(const isolation::Recovery& recovery) {
  Strings lines;
  if (recovery.recovered > 0)
    lines.push_back(
        cat("removed the containers of ", count_of(recovery.recovered, "job"), " that had died"));
  for (const auto& failure : recovery.failures)
    lines.push_back("cannot clean up after a job that died: " + printable(failure));
  return lines;
}

}  // namespace

std::string container_records() {
  return state_directory() + "/containers";
}

Strings recover_quietly() {
  return describe(isolation::recover_containers(container_records()));
}

int recover() {
  const auto recovery = isolation::recover_containers(container_records());
  const auto lines = describe(recovery);
  report::print(lines.empty() ? "Nothing is left to clean up.\n"
                              : cat("heddle: ", join(lines, "\nheddle: "), '\n'));
  return recovery.failures.empty() ? kExitSuccess : kExitFailure;
}

}  // namespace heddle::run
