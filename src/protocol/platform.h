#pragma once

#include <string>

#include "support/base/fields.h"

namespace heddle::protocol {

/// What a host runs on, and which version of the protocol heddle speaks there.
struct Platform {
  /// The system and the processor are spelled as `uname -sm` prints them: "Linux" and "x86_64".
  std::string system;
  std::string processor;
  /// Messages between heddle's processes change freely, so each build has a version of its own.
  std::string protocol_version;

  /// Returns the platform of this process.
  [[nodiscard]] static const Platform& own();

  /// Returns the processor as labels and `runner.arch` name it, such as "X64" or "ARM64".
  [[nodiscard]] std::string architecture() const;
  /// Returns whether a program that was built for `other` can be executed on this platform.
  [[nodiscard]] bool runs_programs_of(const Platform& other) const {
    return system == other.system && processor == other.processor;
  }

  HEDDLE_FIELDS(system, processor, protocol_version)
};

}  // namespace heddle::protocol
