#pragma once

#include <string>
#include <string_view>

#include "protocol/events.h"
#include "protocol/job_spec.h"

namespace heddle::protocol {

/// The payloads of `job` and `event` frames. Parsing throws `Error`.
[[nodiscard]] std::string serialize(const JobSpec& spec);
[[nodiscard]] std::string serialize(const JobEvent& event);
[[nodiscard]] JobSpec parse_job_spec(std::string_view payload);
[[nodiscard]] JobEvent parse_job_event(std::string_view payload);

}  // namespace heddle::protocol
