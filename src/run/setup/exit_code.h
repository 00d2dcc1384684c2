#pragma once

namespace heddle::run {

constexpr int kExitSuccess = 0;
constexpr int kExitFailure = 1;
/// A workflow, input, flag or setting is invalid; nothing ran.
constexpr int kExitInvalid = 2;
/// Nothing failed, but a job had no host.
constexpr int kExitIncomplete = 3;
constexpr int kExitCancelled = 130;

}  // namespace heddle::run
