#include "protocol/job_policy.h"

namespace heddle::protocol {

JobPolicy JobPolicy::for_job(bool is_untrusted) {
  JobPolicy policy;
  fields(policy, [&](const char* /*name*/, bool& is_granted) { is_granted = !is_untrusted; });
  return policy;
}

}  // namespace heddle::protocol
