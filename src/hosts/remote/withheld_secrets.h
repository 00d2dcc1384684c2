#pragma once

#include <map>
#include <string>
#include <string_view>

#include "protocol/events.h"
#include "protocol/job_spec.h"
#include "protocol/masked_names.h"
#include "protocol/masker.h"

namespace heddle::hosts {

/// The secrets of a run that a job on another host is not given, not even as masks. The job can
/// still come upon one, as in an artifact, so they are masked here in what comes back.
class WithheldSecrets {
 public:
  /// Takes from `spec.masks` the values that the rest of `spec` does not hold.
  explicit WithheldSecrets(protocol::JobSpec& spec);
  WithheldSecrets(const WithheldSecrets&) = delete;
  WithheldSecrets& operator=(const WithheldSecrets&) = delete;

  /// Returns what is now safe to pass on of that step's log. It lasts until the next call.
  [[nodiscard]] std::string_view mask_log(int step, std::string_view bytes);
  /// Returns, by step, the text that was held back and must go out before that event of `step`.
  [[nodiscard]] std::map<int, std::string> finish_logs_before(const protocol::JobEvent& event,
                                                              int step);
  /// An output or a variable that holds a secret is dropped. Returns the names of those outputs.
  [[nodiscard]] Strings mask(protocol::JobEvent& event);

 private:
  protocol::Secrets secrets_;
  /// Each step has its own masker, because another step's text can interrupt a secret.
  std::map<int, protocol::Masker> maskers_;
  std::string masked_;
  protocol::MaskedNames names_;
};

}  // namespace heddle::hosts
