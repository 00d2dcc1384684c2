#pragma once

#include <string>

#include "support/base/text.h"

// What an untrusted job may ask of a container engine.
namespace heddle::isolation {

struct AdmittedOptions {
  /// Each is one whole option, `--flag` or `--flag=value`, so none can take the next for its value.
  Strings options;
  /// For the user: what was left out.
  Strings notes;
};

/// Keeps the options of `run` that give a container nothing of its host. Ports are moved to
/// loopback. Requests for GPUs stay, in a form that `narrow_options` replaces.
[[nodiscard]] AdmittedOptions admit_options(const Strings& given);

/// Throws `Error` unless `image` can only mean one in a registry or in the engine's store.
void check_image_name(const std::string& image);

/// Throws `Error` if the registry of `image` is at an address that an untrusted job must not reach.
/// The engine pulls from the host's network.
void check_registry(const std::string& image);

}  // namespace heddle::isolation
