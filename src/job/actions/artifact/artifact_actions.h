#pragma once

#include "job/actions/common/builtin.h"

namespace heddle::actions {

/// `actions/download-artifact`.
[[nodiscard]] const Builtin& download_artifact_action();
/// `actions/upload-artifact`.
[[nodiscard]] const Builtin& upload_artifact_action();
/// `actions/upload-artifact/merge`.
[[nodiscard]] const Builtin& merge_artifacts_action();

}  // namespace heddle::actions
