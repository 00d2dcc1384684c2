#pragma once

#include <optional>
#include <string>

#include "job/steps/step_launcher.h"

namespace heddle::job {

/// The place where a job has failed, and a person's shell there.
class Breakpoint {
 public:
  struct Parts {
    const protocol::JobSpec& spec;
    const protocol::StepEnvironment& step_environment;
    const Contexts& contexts;
    JobEffects& effects;
    StepLauncher& launcher;
    ProcessRunner& host;
    Interrupts& interrupts;
    JobLog& log;
  };

  explicit Breakpoint(Parts parts) : parts_(parts) {}

  /// The first call since `forget` counts, which is that of the innermost step.
  void note(const StepView& view, const std::string& directory);
  void forget() { place_.reset(); }

  /// Returns "retry" or "skip" if the user has chosen that; anything else lets the failure stand.
  [[nodiscard]] std::string pause(const std::string& step);
  /// Tells the coordinator what `revisit` will need, the first time that it is called.
  void report();
  /// Instead of the job's steps. Throws `Error`.
  void revisit(const protocol::StepSurroundings& surroundings);

 private:
  struct Place {
    StepView view;
    std::string directory;
  };

  [[nodiscard]] protocol::JobUnpaused open_shell(Place place, bool offers_choice);
  [[nodiscard]] StringMap secrets() const;
  /// A file in the workspace that tells which attempt has left it, and what it then holds.
  [[nodiscard]] std::string stamp_path() const {
    return parts_.step_environment.temp + "/_heddle_attempt";
  }
  [[nodiscard]] std::string stamp() const;

  Parts parts_;
  std::optional<Place> place_;
  bool has_reported_ = false;
};

}  // namespace heddle::job
