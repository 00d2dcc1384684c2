#include "base/error.h"
#include "base/files.h"
#include "fleet/checkup.h"
#include "isolation/container_options.h"
#include "isolation/devices.h"
#include "isolation/no_place.h"
#include "isolation/sandbox.h"
#include "isolation/sandbox_network.h"

namespace heddle::fleet {
namespace {

using Level = Finding::Level;

constexpr const char* kRefused = "cannot open";

Captured run_briefly(const Command& command) {
  constexpr double kPatienceSeconds = 60;
  return capture_within(command, kPatienceSeconds).value_or(Captured{1, "", "it does not answer"});
}

/// Opens the device files of `gpus`, as a runtime does first, and asks NVIDIA's driver if it can.
Strings trial(const gpu::Gpus& gpus) {
  Strings argv = {
      "sh", "-c",
      cat("for file; do test -d $file || true 3<>$file || { echo ", kRefused,
          " $file; exit 1; }; done; ",
          !gpus.empty() && gpus[0].vendor == gpu::kNvidia && !gpus[0].source.empty()
              ? cat("! command -v nvidia-smi >/dev/null || nvidia-smi -L >/dev/null || { echo ",
                    kRefused, " it with nvidia-smi; exit 1; }")
              : "true"),
      "sh"};
  for (const auto& file : isolation::device_files(gpus)) {
    if (file == gpus[0].node || among(file, "/dev/kfd /dev/nvidiactl /dev/nvidia-uvm"))
      argv.push_back(file);
  }
  return argv;
}

Finding verdict(std::string topic, const std::string& subject, const gpu::Gpus& gpus,
                const Captured& result, std::string remedy) {
  if (result.exit_code == 0)
    return {std::move(topic),
            cat(subject, " works", gpus.empty() ? "" : ", and opens " + gpus[0].id)};
  const auto said = first_line(trim(contains(result.out, kRefused) ? result.out : result.err));
  return {std::move(topic),
          cat(subject, gpus.empty() ? " cannot run a container" : " cannot open " + gpus[0].id,
              " (", said, ')'),
          Level::fault, std::move(remedy)};
}

Finding check_sandbox(const gpu::Gpus& gpus, bool is_in_use) {
  const auto complain = [&](std::string_view complaint) {
    auto fault = isolation::diagnose_sandbox(complaint);
    return Finding{"sandbox", "it cannot start: " + fault.cause,
                   is_in_use ? Level::fault : Level::warning, std::move(fault.remedy)};
  };
  try {
    const auto result = run_briefly(
        isolation::Sandbox{{}, {}, {}, isolation::device_files(gpus), "/tmp"}.command(trial(gpus)));
    if (result.exit_code != 0 && !contains(result.out, kRefused))
      return complain(result.err.empty() ? "it fails" : result.err);
    return verdict("sandbox", "bubblewrap", gpus, result,
                   "join the group that owns that file; in the sandbox, root is no exception");
  } catch (const isolation::NoPlace&) {
    return complain("");
  }
}

Finding check_network() {
  try {
    const isolation::SandboxNetwork network;
    return {"network", "slirp4netns gives untrusted jobs a network of their own"};
  } catch (const Error& error) {
    const std::string text = error.what();
    const auto remedy = text.rfind("; ");
    return {"network", text.substr(0, remedy), Level::warning,
            remedy == kNotFound ? "" : text.substr(remedy + 2)};
  }
}

Finding check_containers(const gpu::Gpus& gpus, const protocol::Isolation& settings) {
  try {
    const auto engine = isolation::Engine::find(settings.engine, run_briefly);
    const auto image = isolation::substitute_image(settings.runner_base, settings.images);
    if (gpus.empty()) return {"containers", engine.name() + " answers"};
    if (!engine.has_image(image)) {
      return {"containers", engine.name() + " answers, but has no image to try a GPU in",
              Level::warning, cat("run \"", engine.name(), " pull ", image, '"')};
    }
    auto arguments = isolation::narrow_options({}, {gpus, true, true, true}, engine).arguments;
    arguments.insert(arguments.begin(), {"run", "--rm", "--network", "none", "--security-opt",
                                         "label=disable", "--entrypoint", ""});
    arguments.push_back(image);
    for (auto& word : trial(gpus)) arguments.push_back(std::move(word));
    return verdict("containers", engine.name(), gpus, engine.attempt(std::move(arguments)),
                   gpus[0].vendor == gpu::kAmd
                       ? "join the group that owns that file; rootless podman also needs crun"
                       : "install the NVIDIA Container Toolkit; for podman, run \"sudo nvidia-ctk "
                         "cdi generate\"");
  } catch (const isolation::NoPlace&) {
    return {"containers", "neither podman nor Docker works, so jobs with containers have no host",
            Level::warning, "install podman, or start Docker's engine and join the group docker"};
  }
}

}  // namespace

Findings check_isolation(const gpu::Inventory& inventory, const protocol::Isolation& settings) {
  // Opening the files starts no work, so this disturbs no job that holds the GPU.
  const bool has_files = !inventory.gpus.empty() && exists(inventory.gpus[0].node);
  const auto gpus = has_files ? gpu::Gpus{inventory.gpus[0]} : gpu::Gpus();
  Findings findings = {check_sandbox(gpus, settings.kind == protocol::kSandbox)};
  if (findings[0].level == Level::ok) findings.push_back(check_network());
  findings.push_back(check_containers(gpus, settings));
  return findings;
}

}  // namespace heddle::fleet
