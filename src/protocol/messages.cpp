#include "protocol/messages.h"

#include "protocol/codec.h"

namespace heddle::protocol {

std::string serialize(const JobSpec& spec) {
  return pack(spec);
}
std::string serialize(const JobEvent& event) {
  return pack(event);
}
JobSpec parse_job_spec(std::string_view payload) {
  return unpack<JobSpec>(payload);
}
JobEvent parse_job_event(std::string_view payload) {
  return unpack<JobEvent>(payload);
}

}  // namespace heddle::protocol
