#include "job/actions/registry.h"

#include <array>

#include "job/actions/artifact/artifact_actions.h"
#include "job/actions/cache/cache_actions.h"
#include "job/actions/ccache/ccache.h"
#include "job/actions/checkout/checkout.h"
#include "job/actions/instance/instance_actions.h"
#include "job/actions/python/setup_python.h"
#include "job/actions/slack/slack_notify.h"

namespace heddle::actions {

namespace {

struct NamedAction {
  /// "owner/name" or "owner/name/path", in lower case.
  std::string_view name;
  const Builtin& (*action)();
};

constexpr auto kBuiltinActions = std::to_array<NamedAction>({
    {"actions/cache", cache_action},
    {"actions/cache/restore", restore_cache_action},
    {"actions/cache/save", save_cache_action},
    {"actions/checkout", checkout_action},
    {"actions/download-artifact", download_artifact_action},
    {"actions/setup-python", setup_python_action},
    {"actions/upload-artifact", upload_artifact_action},
    {"actions/upload-artifact/merge", merge_artifacts_action},
    {"ggml-org/ccache-action", ccache_action},
    {"hendrikmuhs/ccache-action", ccache_action},
    {"machulav/ec2-github-runner", ec2_runner_action},
    {"rtcamp/action-slack-notify", slack_notify_action},
    {"zama-ai/slab-github-runner", slab_runner_action},
});

}  // namespace

const Builtin* find_builtin(const workflow::Reference& uses) {
  if (uses.kind != workflow::Reference::Kind::repository) return nullptr;
  const auto name = ascii_lower(cat(uses.repository, uses.path.empty() ? "" : "/", uses.path));
  for (const auto& each : kBuiltinActions) {
    if (each.name == name) return &each.action();
  }
  return nullptr;
}

}  // namespace heddle::actions
