#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/gpu_test/transcript.h"
#include "gpu/devices/gpu_requirement.h"

namespace heddle::gpu_test {

enum class TrialIsolation : std::uint8_t { host, sandbox, container };

[[nodiscard]] std::string_view name_of(TrialIsolation isolation);

/// What a job has shown of one GPU under one kind of isolation.
struct Observed {
  Transcript transcript;
  /// Why the job did not succeed, in heddle's own words; empty if it did.
  std::string job_failure;
  /// Why the job has left the GPU quarantined; empty if it has not.
  std::string quarantine;
  /// The warnings in the job's log, such as about an Xid.
  Strings warnings;
  enum class Memory : std::uint8_t { back, missing, unreported, unjudged };
  Memory memory = Memory::unreported;
};

/// One row of the table.
struct Trial {
  gpu::Gpu gpu;
  TrialIsolation isolation = TrialIsolation::host;
  /// "right", "wrong" or "none".
  std::string answer = "none";
  /// "leased only", "others too" or "another GPU"; empty if no GPU was listed.
  std::string visible;
  /// "came back", "missing", "not reported" or "cannot tell"; empty if nothing was computed.
  std::string memory;
  /// The first thing that went wrong; empty if the trial has passed.
  std::string problem;
  Strings warnings;

  [[nodiscard]] static Trial judge(gpu::Gpu gpu, TrialIsolation isolation,
                                   const Observed& observed);
};

}  // namespace heddle::gpu_test
