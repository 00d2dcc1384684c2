#pragma once

#include <string>
#include <vector>

#include "history/run_view.h"

// What the index keeps of a run: enough to list it, and to judge later runs by it.
namespace heddle::history {

struct RunDigest {
  int run = 0;
  /// The value of `RunView::conclusion`, or `unreadable`.
  Status conclusion = Status::unreadable;
  double started = 0;
  double seconds = 0;
  std::string event;
  std::string ref;
  /// HEAD, if `uncommitted`.
  std::string commit;
  bool uncommitted = false;
  std::string subject;
  int resumes = 0;
  int jobs = 0;
  /// The name of the first job that failed without `continue-on-error`.
  std::string failed;
  int findings = 0;
  double gpu_seconds = 0;
  /// The names of the workflows that were triggered.
  Strings workflows;
  /// How many benchmarks were judged a regression, whether or not that failed a job.
  int regressions = 0;

  static void fields(auto& self, auto&& field) {
    field("run", self.run);
    field("conclusion", self.conclusion);
    field("started", self.started);
    field("seconds", self.seconds);
    field("event", self.event);
    field("ref", self.ref);
    field("commit", self.commit);
    field("uncommitted", self.uncommitted);
    field("subject", self.subject);
    field("resumes", self.resumes);
    field("jobs", self.jobs);
    field("failed", self.failed);
    field("findings", self.findings);
    field("gpu_seconds", self.gpu_seconds);
    field("workflows", self.workflows);
    field("regressions", self.regressions);
  }
};

struct Figure {
  protocol::Measurement measured;
  /// It had no caveat.
  bool is_sound = true;
  /// As `results::PastFigure::change`.
  std::string change;

  static void fields(auto& self, auto&& field) {
    field("measured", self.measured);
    field("is_sound", self.is_sound);
    field("change", self.change);
  }
};

/// Of a job that ran to its end.
struct JobDigest {
  int run = 0;
  int job = 0;
  bool succeeded = false;
  /// Without the time that it waited.
  double seconds = 0;
  bool has_failed_tests = false;
  Strings fingerprints;
  std::vector<Figure> figures;
  /// As `sources_of`.
  std::string commit;

  static void fields(auto& self, auto&& field) {
    field("run", self.run);
    field("job", self.job);
    field("succeeded", self.succeeded);
    field("seconds", self.seconds);
    field("has_failed_tests", self.has_failed_tests);
    field("fingerprints", self.fingerprints);
    field("figures", self.figures);
    field("commit", self.commit);
  }
};

[[nodiscard]] RunDigest digest_of(const RunView& view);
[[nodiscard]] JobDigest digest_of(const RunView& view, int job);

/// The ref whose history the run is part of. Empty if there is none, as for a pull request.
[[nodiscard]] std::string branch_of(const RunStarted& run);
/// The same in runs of the same sources. Empty if that cannot be told.
[[nodiscard]] std::string sources_of(const RunStarted& run);

/// What tells one job, or matrix leg, in every run.
struct JobKey {
  /// Its file, id and name. These outlast a change to a matrix value that the name leaves out,
  /// such as a toolkit's version, so they decide alone where no other leg has them too.
  std::string name;
  /// Its workflow and all its matrix values.
  std::string leg;
  /// Another job of the run has the same `name`.
  bool has_namesake = false;
  /// Or `--matrix` may have left such a job out.
  bool may_have_namesake = false;
};

[[nodiscard]] JobKey key_of(const RunView& view, const JobRow& job);

/// Figures are compared only if this is the same: "H100", "2 x MI300X", "the CPU of lab".
[[nodiscard]] std::string hardware_of(const RunView& view, const JobRow& job);

}  // namespace heddle::history
