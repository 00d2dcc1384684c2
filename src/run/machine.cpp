#include "run/machine.h"

#include <algorithm>

#include "base/digest.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/machine.h"
#include "lease/slot.h"
#include "report/terminal.h"
#include "run/invalid_files.h"
#include "run/recover.h"

namespace heddle::run {

config::MachineSettings load_settings(const std::string& config_file) {
  workflow::Diagnostics diagnostics;
  auto settings = config::load_machine_settings(config_file, diagnostics);
  if (has_errors(diagnostics)) throw InvalidFiles(render(diagnostics));
  report::print_error(render(diagnostics));
  return settings;
}

fleet::LocalGpus local_gpus(const config::MachineSettings& settings, const Strings& chosen) {
  fleet::LocalGpus gpus(settings.gpus);
  for (const auto& name : chosen.empty() ? Strings() : split(join(chosen, ","), ',')) {
    try {
      const auto& gpu = gpus.inventory().find(trim(name));
      if (!has(protocol::ids_of(gpus.chosen), gpu.id)) gpus.chosen.push_back(gpu);
    } catch (const InvalidInput& error) {
      throw InvalidInput(cat("--gpu: ", error.what()));
    }
  }
  return gpus;
}

std::string work_directory(const config::MachineSettings& settings) {
  return settings.work_dir.empty() ? cache_directory() + "/work" : settings.work_dir;
}

protocol::SlotRule slot_rule(const config::MachineSettings& settings, std::size_t concurrent_jobs) {
  const auto cpus = static_cast<std::size_t>(std::max(cpu_count(), 2));
  return {settings.slots != 0 ? settings.slots : std::max(cpus, concurrent_jobs),
          concurrent_jobs,
          random_token(),
          settings.min_free_memory.value_or(
              lease::default_min_free_memory(memory_capacity().value_or(Capacity()).total)),
          settings.min_free_disk.value_or(lease::kDefaultMinFreeDisk),
          work_directory(settings)};
}

protocol::Isolation isolation_of(const config::MachineSettings& settings, const Request& request,
                                 const std::string& root, const Strings& secret_files) {
  protocol::Isolation isolation;
  for (const auto& kind :
       {settings.isolation, get_variable("HEDDLE_ISOLATION"), request.isolation}) {
    if (!kind.empty()) isolation.kind = kind;
  }
  if (const auto kinds = words("sandbox container none"); !has(kinds, isolation.kind)) {
    throw InvalidInput(cat(request.isolation.empty() ? "HEDDLE_ISOLATION " : "--isolation ",
                           quote(isolation.kind), ": ", suggest(isolation.kind, kinds)));
  }
  isolation.mounts = settings.mounts;
  for (const auto& flag : request.mounts) {
    const auto& mount =
        isolation.mounts.emplace_back(config::parse_mount(flag, current_directory()));
    if (!exists(mount.path))
      throw InvalidInput(
          cat("--mount ", quote(flag), ": no such file or folder; write PATH or PATH:ro"));
  }
  // The project is hidden too: what git ignores there is not meant for jobs.
  isolation.hidden = {root,
                      state_directory(),
                      cache_directory(),
                      config_directory(),
                      work_directory(settings),
                      "/etc/heddle",
                      lease::lock_folder_path()};
  isolation.secret_files = secret_files;
  std::erase(isolation.secret_files, resolve_path(current_directory(), request.payload_file));
  isolation.engine = settings.engine;
  isolation.images = settings.images;
  isolation.runner_base = settings.runner_base;
  isolation.records = container_records();
  return isolation;
}

}  // namespace heddle::run
