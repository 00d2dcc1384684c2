// The actions that rent a machine. The providers in heddle's settings replace the actions'
// services. So the inputs that connect to those services, or that register a runner with GitHub,
// are ignored.

#include "job/actions/instance/instance_actions.h"

#include "job/actions/common/storage_step.h"
#include "protocol/supervisor_requests.h"
#include "support/base/error.h"

namespace heddle::actions {
namespace {

/// Stops the instance and returns true if `mode` is "stop". Returns false if `mode` is "start".
bool stop_if_asked(const Invocation& step) {
  const auto mode = required_input(step, "mode");
  if (mode == "start") return false;
  if (mode != "stop") throw Error(cat("\"mode\" must be start or stop, not ", quote(mode)));
  // The EC2 action identifies the instance by its id, and needs no label. A label that heddle made
  // is preferred, because it also identifies an instance of an earlier attempt.
  const auto id = step.input("ec2-instance-id");
  const bool by_label = id.empty() || step.input("label").starts_with("heddle-");
  step.job.stop_instance(by_label ? required_input(step, "label") : id);
  return true;
}

StringMap slab(const Invocation& step) {
  if (stop_if_asked(step)) return {};
  const auto instance = step.job.start_instance({{ascii_lower(required_input(step, "backend"))},
                                                 ascii_lower(required_input(step, "profile")),
                                                 {}});
  return {{"label", instance["label"].string()}};
}

StringMap ec2(const Invocation& step) {
  if (stop_if_asked(step)) return {};
  protocol::StartInstance request{{"ec2", "aws"}, step.input("ec2-instance-type"), {}};
  for (const auto& name :
       words("ec2-image-id ec2-instance-type subnet-id security-group-id availability-zones-config "
             "iam-role-name aws-resource-tags market-type block-device-mappings ec2-volume-size "
             "ec2-volume-type ec2-device-name metadata-options packages pre-runner-script "
             "run-runner-as-user label")) {
    if (auto value = step.input(name); !value.empty()) request.inputs[name] = std::move(value);
  }
  if (auto region = lookup(step.environment, "AWS_REGION"); !region.empty())
    request.inputs["region"] = std::move(region);
  const auto instance = step.job.start_instance(request);
  return {{"label", instance["label"].string()},
          {"ec2-instance-id", instance["id"].string()},
          {"region", instance["region"].string()}};
}

}  // namespace

const Builtin& slab_runner_action() {
  static constexpr Builtin kAction = {"mode github-token slab-url job-secret backend profile label",
                                      slab};
  return kAction;
}

const Builtin& ec2_runner_action() {
  static constexpr Builtin kAction = {
      "mode github-token label ec2-instance-id ec2-image-id ec2-instance-type subnet-id "
      "security-group-id availability-zones-config iam-role-name aws-resource-tags market-type "
      "block-device-mappings ec2-volume-size ec2-volume-type ec2-device-name metadata-options "
      "packages pre-runner-script runner-home-dir run-runner-as-service run-runner-as-user use-jit "
      "runner-group-id runner-debug startup-quiet-period-seconds startup-retry-interval-seconds "
      "startup-timeout-minutes",
      ec2};
  return kAction;
}

}  // namespace heddle::actions
