#include "job/actions/cache/cache_actions.h"

#include "job/actions/cache/cached_paths.h"
#include "job/actions/common/storage_step.h"

namespace heddle::actions {
namespace {

/// Restores the cache, and saves in the step's state what `save_cache_unless_hit` needs.
StringMap restore_cache(const Invocation& step) {
  // Remember the key, because a key made with `hashFiles` may evaluate differently at the job's
  // end.
  const auto key = step.state["key"] = required_input(step, "key");
  auto keys = words(step.input("restore-keys"), "\n");
  keys.insert(keys.begin(), key);
  const auto matched = restore_paths(step, words(required_input(step, "path"), "\n"), keys,
                                     step.flag("lookup-only"));

  StringMap outputs = {{"cache-primary-key", key}};
  if (matched) {
    outputs["cache-matched-key"] = *matched;
    outputs["cache-hit"] = step.state["hit"] =
        equals_ignoring_case(*matched, key) ? "true" : "false";
  } else if (step.flag("fail-on-cache-miss")) {
    throw Error(cat("no cache was restored for ", quote(key), ", and fail-on-cache-miss is set"));
  }
  return outputs;
}

void save_cache_unless_hit(const Invocation& step) {
  const auto key = step.state.contains("key") ? step.state.at("key") : step.input("key");
  if (lookup(step.state, "hit") == "true") {
    step.job.log(cat("The cache ", printable(key), " was hit, so it is not saved again."));
  } else if (const auto paths = words(step.input("path"), "\n"); paths.empty()) {
    step.job.warn("the cache was not saved: the input \"path\" is empty");
  } else {
    save_paths(step, paths, key);
  }
}

}  // namespace

const Builtin& cache_action() {
  static constexpr Builtin kAction = {
      "path key restore-keys upload-chunk-size enableCrossOsArchive fail-on-cache-miss lookup-only "
      "save-always",
      [](const Invocation& step) {
        auto outputs = restore_cache(step);
        std::erase_if(outputs, [](const auto& output) { return output.first != "cache-hit"; });
        return outputs;
      },
      save_cache_unless_hit};
  return kAction;
}

const Builtin& restore_cache_action() {
  static constexpr Builtin kAction = {
      "path key restore-keys enableCrossOsArchive fail-on-cache-miss lookup-only", restore_cache};
  return kAction;
}

const Builtin& save_cache_action() {
  static constexpr Builtin kAction = {"path key upload-chunk-size enableCrossOsArchive",
                                      [](const Invocation& step) {
                                        save_cache_unless_hit(step);
                                        return StringMap();
                                      }};
  return kAction;
}

}  // namespace heddle::actions
