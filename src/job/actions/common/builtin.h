#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/os/process.h"
#include "workflow/expr/value.h"
#include "workflow/model/step.h"

namespace heddle::storage {
class Store;
}
namespace heddle::protocol {
struct StartInstance;
}

namespace heddle::actions {

/// What a built-in action can do to its job. It runs where the job's steps run, be that a sandbox
/// or a container, and so sees and may do exactly what they do.
class JobAccess {
 public:
  virtual ~JobAccess() = default;

  /// Runs a program in a folder, with the step's environment and `extra` on top.
  [[nodiscard]] virtual Captured run(const Strings& argv, const std::string& directory,
                                     const StringMap& extra) = 0;
  /// Like `run`, this throws something that is no `Error` if the step has been cancelled or has run
  /// out of time. Long work calls it often; it costs next to nothing.
  virtual void check_for_stop() = 0;

  /// For the live view, in bytes; a `total` of 0 is not known. This too is cheap to call often.
  virtual void show_progress(std::string_view what, std::size_t done, std::size_t total) = 0;
  virtual void log(std::string_view line) = 0;
  virtual void warn(std::string message) = 0;
  /// For later steps, as through `GITHUB_PATH` and `GITHUB_ENV`, and as `GITHUB_STEP_SUMMARY`.
  virtual void add_path(const std::string& folder) = 0;
  virtual void export_variable(const std::string& name, const std::string& value) = 0;
  virtual void add_summary(std::string markdown) = 0;

  [[nodiscard]] virtual storage::Store& store() = 0;
  /// Has the worker make a checkout with these inputs, outside the job. The result has the outputs
  /// of `actions/checkout` and the `folder` that holds it, which is the job's to move.
  /// With `in_place` it only makes sure that the inputs ask for the working tree as it is.
  [[nodiscard]] virtual StringMap check_out(const StringMap& inputs, bool in_place) = 0;
  /// Makes `http::send` usable. In a container, the job supervisor supplies the host's libcurl.
  virtual void load_libcurl() = 0;
  /// These wait until the coordinator has done it. The first gives `label`, `id` and `region`.
  [[nodiscard]] virtual expr::Value start_instance(const protocol::StartInstance& request) = 0;
  virtual void stop_instance(const std::string& label) = 0;
  /// A folder in memory, for files that hold secrets. It goes with the job.
  [[nodiscard]] virtual const std::string& scratch() const = 0;
};

/// What a built-in action gets from its step.
struct Invocation {
  /// Keys are in lower case.
  StringMap inputs;
  /// The ref in `uses`, such as "v4".
  std::string version;
  expr::Value github;
  /// The step's, with `PATH`, `HOME`, `RUNNER_TEMP` and `RUNNER_TOOL_CACHE`.
  StringMap environment;
  /// What the main part leaves here, the post part finds.
  StringMap& state;
  JobAccess& job;
  /// The workspace is the user's working tree; it is kept from run to run.
  bool bound = false;
  bool reused = false;

  /// Trimmed, as `@actions/core` gives it.
  [[nodiscard]] std::string input(std::string_view name, std::string_view fallback = {}) const;
  [[nodiscard]] bool flag(std::string_view name, bool fallback = false) const;
  [[nodiscard]] const std::string& workspace() const { return github["workspace"].string(); }
};

/// An action that heddle carries out itself.
struct Builtin {
  /// Its inputs, with spaces between.
  std::string_view inputs;
  /// Returns the outputs, or throws `Error`.
  StringMap (*run)(const Invocation&);
  /// Runs at the job's end, if it has succeeded so far; may be null.
  void (*post)(const Invocation&) = nullptr;
  /// `post` also runs after a failure or a cancel.
  bool post_runs_always = false;
};

}  // namespace heddle::actions
