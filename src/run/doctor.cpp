#include <unistd.h>

#include "fleet/checkup.h"
#include "report/health_report.h"
#include "run/exit_code.h"
#include "run/gpu_commands.h"
#include "run/machine.h"

namespace heddle::run {

int doctor(const std::string& config_file, bool json) {
  const auto settings = load_settings(config_file);
  const auto checkup =
      fleet::Checkup::of_this_machine(gpu::Inventory::take(settings.gpus), slot_rule(settings, 0),
                                      isolation_of(settings, {}, "", {}));
  report::print(
      json ? report::checkup_json(checkup)
           : report::checkup_text(checkup, report::Palette::for_descriptor(STDOUT_FILENO)));
  return checkup.count(fleet::Finding::Level::fault) == 0 ? kExitSuccess : kExitFailure;
}

}  // namespace heddle::run
