#include "cli/gpu_test/gpu_test.h"

#include <chrono>
#include <list>
#include <thread>

#include "cli/gpu_test/table.h"
#include "cli/gpu_test/test_job.h"
#include "gpu/devices/inventory.h"
#include "gpu/devices/probe.h"
#include "gpu/lease/missing_memory.h"
#include "job/isolation/container/minimal_image.h"
#include "job/isolation/engines/engine_list.h"
#include "output/terminal/terminal.h"
#include "run/setup/exit_code.h"
#include "run/setup/machine.h"
#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::gpu_test {
namespace {

/// One image in every engine that works, since the job chooses the engine that has its GPU.
class TestImage {
 public:
  explicit TestImage(protocol::EngineKind wanted_engine) {
    try {
      working_ = isolation::working_engines(wanted_engine, run_plainly);
      for (const auto& engine : working_) add(*engine);
    } catch (const Error& error) {
      why_none = error.what();
    }
  }

  /// Returns an empty string if no engine has the image.
  [[nodiscard]] std::string name() const { return images_.empty() ? "" : images_.front().name(); }

  Strings engines;
  std::string why_none = "neither podman nor Docker works; install one of them";

 private:
  void add(const isolation::Engine& engine) {
    try {
      images_.emplace_back(engine, name());
      engines.push_back(engine.name());
    } catch (const Error& error) {
      why_none = error.what();
    }
  }

  std::vector<std::unique_ptr<isolation::Engine>> working_;
  std::list<isolation::MinimalImage> images_;
};

/// The job's lease has already waited for the memory wherever heddle can account for it. Elsewhere,
/// usage that falls back proves that the memory is free, but usage that stays high may be another
/// program's.
Observed::Memory check_memory(gpu::Probe& probe, std::optional<std::size_t> before) {
  constexpr double kTimeoutSeconds = 3;
  for (const auto deadline = now() + kTimeoutSeconds;;) {
    const auto occupancy = probe.occupancy();
    const auto after = occupancy.unlisted_memory();
    if (!before || !after) return Observed::Memory::unreported;
    if (*after <= *before + lease::memory_tolerance(occupancy)) return Observed::Memory::back;
    if (now() > deadline)
      return occupancy.unowned_memory() ? Observed::Memory::missing : Observed::Memory::unjudged;
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

void try_each_isolation(const gpu::Gpu& gpu, const TestJobs& jobs, const TestImage& image,
                        std::vector<Trial>& trials) {
  const auto probe = gpu::open_probe(gpu);
  TestJobs::Container container{image.name()};
  for (const auto isolation :
       {TrialIsolation::host, TrialIsolation::sandbox, TrialIsolation::container}) {
    Observed observed{.job_failure = printable(image.why_none)};
    if (isolation != TrialIsolation::container || !container.image.empty()) {
      const auto before = probe->occupancy().unlisted_memory();
      observed =
          jobs.run(gpu, isolation,
                   isolation == TrialIsolation::container ? container : TestJobs::Container());
      observed.memory = check_memory(*probe, before);
    }
    // NVIDIA's toolkit brings the driver into a container, but HIP is expected in the image.
    if (isolation == TrialIsolation::host && gpu.vendor == gpu::kAmd)
      container.library_folders = observed.transcript.library_folders;
    trials.push_back(Trial::judge(gpu, isolation, observed));
  }
}

}  // namespace

int test_gpus(const std::string& config_file, bool json) {
  const auto settings = run::load_settings(config_file);
  Table table{gpu::Inventory::take(settings.local.profile.gpus)};
  try {
    if (!table.inventory.gpus.empty()) {
      const TestJobs jobs(settings, config_file);
      const TestImage image(settings.local.profile.engine);
      table.engines = image.engines;
      for (const auto& gpu : table.inventory.gpus)
        try_each_isolation(gpu, jobs, image, table.trials);
    }
  } catch (const Interrupted&) {
    table.was_interrupted = true;
  }
  output::print(json ? table.json() : table.text());
  if (table.was_interrupted) return run::kExitCancelled;
  return table.has_passed() ? run::kExitSuccess : run::kExitFailure;
}

}  // namespace heddle::gpu_test
