#include "builtins/storage_actions.h"

#include <array>

namespace heddle::builtins {
namespace {

struct NamedAction {
  std::string_view name;
  Builtin action;
};

constexpr std::array<NamedAction, 6> kActions = {{
    {"actions/cache",
     {"path key restore-keys upload-chunk-size enableCrossOsArchive fail-on-cache-miss lookup-only "
      "save-always",
      [](const Invocation& step) {
        auto outputs = restore_cache(step);
        std::erase_if(outputs, [](const auto& output) { return output.first != "cache-hit"; });
        return outputs;
      },
      save_cache_unless_hit}},
    {"actions/cache/restore",
     {"path key restore-keys enableCrossOsArchive fail-on-cache-miss lookup-only", restore_cache}},
    {"actions/cache/save",
     {"path key upload-chunk-size enableCrossOsArchive",
      [](const Invocation& step) {
        save_cache_unless_hit(step);
        return StringMap();
      }}},
    {"actions/upload-artifact",
     {"name path if-no-files-found retention-days compression-level overwrite include-hidden-files "
      "archive",
      upload_artifact}},
    {"actions/upload-artifact/merge",
     {"name pattern separate-directories delete-merged retention-days compression-level "
      "include-hidden-files",
      merge_artifacts}},
    {"actions/download-artifact",
     {"name artifact-ids path pattern merge-multiple github-token repository run-id "
      "skip-decompress digest-mismatch",
      download_artifact}},
}};

}  // namespace

const Builtin* find_storage_action(std::string_view name) {
  for (const auto& each : kActions) {
    if (each.name == name) return &each.action;
  }
  return nullptr;
}

}  // namespace heddle::builtins
