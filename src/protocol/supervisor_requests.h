#pragma once

#include <string>
#include <string_view>
#include <variant>

#include "protocol/gpus.h"
#include "support/os/environment.h"
#include "workflow/expr/value.h"

// What passes between the two halves of a worker: the job supervisor, which stays outside the job's
// sandbox or container, and the process inside it that runs the steps.
namespace heddle::protocol {

struct GpuGrant {
  /// With the selectors that hold inside. Empty while the job has no lease.
  Gpus gpus;
  /// The value of `HEDDLE_LEASE`.
  std::string tokens;
  std::string archs;
  /// The job's device files let it open `gpus` and no other GPU, so that numbers count just those.
  bool confined = false;

  static void fields(auto& self, auto&& field) {
    field("gpus", self.gpus);
    field("tokens", self.tokens);
    field("archs", self.archs);
    field("confined", self.confined);
  }
};

/// The job's surroundings, with paths as its steps see them.
struct StepEnvironment {
  std::string workspace;
  std::string temp;
  /// For scripts and command files, which can hold secrets.
  std::string scratch;
  std::string tool_cache;
  /// Laid over the variables that the process inside was started with.
  StringMap environment;
  /// `container` and `services`, for the `job` context.
  expr::Value containers;
  /// For a step that names none; empty for bash if there is one.
  std::string shell;
  /// Commands that may start the host's Node.js inside a container, the best first.
  std::vector<Strings> nodes;
  /// Whatever is left of the job ends with the process inside.
  bool confined = false;
  GpuGrant gpus;
  /// The steps of `gpu-steps` by their position, the first and the last; or nothing.
  std::vector<std::size_t> gpu_span;
  /// The device files that the steps must be able to open, or the job does not run.
  Strings gpu_files;

  static void fields(auto& self, auto&& field) {
    field("workspace", self.workspace);
    field("temp", self.temp);
    field("scratch", self.scratch);
    field("tool_cache", self.tool_cache);
    field("environment", self.environment);
    field("containers", self.containers);
    field("shell", self.shell);
    field("nodes", self.nodes);
    field("confined", self.confined);
    field("gpus", self.gpus);
    field("gpu_span", self.gpu_span);
    field("gpu_files", self.gpu_files);
  }
};

/// Gives a `GpuGrant`, which is empty if the job was cancelled meanwhile.
struct TakeGpus {
  static constexpr std::string_view kType = "take-gpus";
  /// It has not failed so far. One that has is not excused if it turns out to have no host.
  bool job_is_sound = true;

  static void fields(auto& self, auto&& field) { field("job_is_sound", self.job_is_sound); }
};

struct ReleaseGpus {
  static constexpr std::string_view kType = "release-gpus";
  /// Some of the lease's processes could not be ended.
  bool survivors = false;

  static void fields(auto& self, auto&& field) { field("survivors", self.survivors); }
};

/// Ends a step's readings. The steps wait for it, so that none is given what the next one does.
struct ReportUsage {
  static constexpr std::string_view kType = "report-usage";

  static void fields(auto& /*self*/, auto&& /*field*/) {}
};

/// Gives the folder of a copy that is the job's own.
struct FetchAction {
  static constexpr std::string_view kType = "fetch-action";
  std::string repository;
  std::string ref;

  static void fields(auto& self, auto&& field) {
    field("repository", self.repository);
    field("ref", self.ref);
  }
};

/// Gives the files of the job's own copy of the host's libcurl, in the order in which to load them.
/// The list is empty if the steps see the host's libraries. The steps' process sends its requests
/// itself, so they have the job's network and never the job supervisor's.
struct FetchLibcurl {
  static constexpr std::string_view kType = "fetch-libcurl";

  static void fields(auto& /*self*/, auto&& /*field*/) {}
};

/// Gives a `StringMap` with `ref`, `commit` and, unless `in_place`, `folder`.
struct CheckOut {
  static constexpr std::string_view kType = "check-out";
  /// Those of `actions/checkout`, with keys in lower case.
  StringMap inputs;
  /// The working tree itself is the checkout, so the inputs must ask for what it has.
  bool in_place = false;

  static void fields(auto& self, auto&& field) {
    field("inputs", self.inputs);
    field("in_place", self.in_place);
  }
};

/// Runs a Docker action, with its output in `output` and `errors` frames. Gives its exit code.
struct RunContainer {
  static constexpr std::string_view kType = "run-container";
  /// One of these two is empty.
  std::string image;
  std::string dockerfile;
  std::string entrypoint;
  Strings arguments;
  StringMap environment;

  static void fields(auto& self, auto&& field) {
    field("image", self.image);
    field("dockerfile", self.dockerfile);
    field("entrypoint", self.entrypoint);
    field("arguments", self.arguments);
    field("environment", self.environment);
  }
};

/// The job supervisor passes this and the next on to the coordinator. Gives `label`, `id` and
/// `region` once the instance can take jobs.
struct StartInstance {
  static constexpr std::string_view kType = "start-instance";
  /// The first of these that the settings have is asked.
  Strings providers;
  std::string profile;
  /// For the provider's commands, with keys like those of an action's inputs.
  StringMap inputs;
  /// The job's secrets among the inputs, which the provider's commands may print.
  Strings masks;

  static void fields(auto& self, auto&& field) {
    field("providers", self.providers);
    field("profile", self.profile);
    field("inputs", self.inputs);
    field("masks", self.masks);
  }
};

struct StopInstance {
  static constexpr std::string_view kType = "stop-instance";
  std::string label;

  static void fields(auto& self, auto&& field) { field("label", self.label); }
};

using SupervisorRequest =
    std::variant<TakeGpus, ReleaseGpus, ReportUsage, FetchAction, FetchLibcurl, CheckOut,
                 RunContainer, StartInstance, StopInstance>;

struct Reply {
  expr::Value result;
  /// Why there is none.
  std::string error;

  static void fields(auto& self, auto&& field) {
    field("result", self.result);
    field("error", self.error);
  }
};

/// Where a Docker action finds the job's folders, as on GitHub.
constexpr std::string_view kActionWorkspace = "/github/workspace";
constexpr std::string_view kActionTemp = "/github/runner_temp";
constexpr std::string_view kActionScratch = "/github/file_commands";
constexpr std::string_view kContainerHome = "/github/home";

}  // namespace heddle::protocol
