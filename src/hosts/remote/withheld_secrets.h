#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "protocol/events.h"
#include "protocol/job_spec.h"
#include "protocol/masker.h"
#include "protocol/name_numbers.h"

namespace heddle::hosts {

/// The secrets of a run that a job on another host is not given, not even as masks. The job can
/// still come upon one, as in an artifact, so they are masked here in what comes back.
class WithheldSecrets {
 public:
  /// Takes from `spec.masks` the values that the rest of `spec` does not hold.
  explicit WithheldSecrets(protocol::JobSpec& spec);
  WithheldSecrets(const WithheldSecrets&) = delete;
  WithheldSecrets& operator=(const WithheldSecrets&) = delete;

  [[nodiscard]] bool empty() const { return secrets_.values().empty(); }

  /// Returns what is now safe to pass on of the log.
  [[nodiscard]] std::string mask_log(std::string_view bytes);
  /// Returns the rest, when a step or the job ends.
  [[nodiscard]] std::string finish_log();
  /// An output or a variable that holds a secret is dropped. Returns the names of those outputs.
  [[nodiscard]] Strings mask(protocol::JobEvent& event);

 private:
  protocol::Secrets secrets_;
  protocol::Masker masker_{secrets_};
  protocol::NameNumbers names_;
  std::size_t bytes_received_ = 0;
  std::size_t bytes_passed_on_ = 0;
};

}  // namespace heddle::hosts
