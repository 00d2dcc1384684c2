#include "protocol/messages.h"

#include "protocol/codec.h"

namespace heddle::protocol {
namespace {

template <typename Message>
Message parse(std::string_view payload) {
  Message message;
  decode(expr::parse_json(payload, expr::JsonDialect::lenient), message);
  return message;
}

}  // namespace

std::string serialize(const JobSpec& spec) {
  return expr::to_json(encode(spec));
}
std::string serialize(const JobEvent& event) {
  return expr::to_json(encode(event));
}
JobSpec parse_job_spec(std::string_view payload) {
  return parse<JobSpec>(payload);
}
JobEvent parse_job_event(std::string_view payload) {
  return parse<JobEvent>(payload);
}

}  // namespace heddle::protocol
