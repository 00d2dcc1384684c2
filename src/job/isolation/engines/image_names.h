#pragma once

#include <string>
#include <string_view>

#include "support/os/environment.h"

namespace heddle::isolation {

/// Returns the registry that an image's name begins with, or an empty string for Docker Hub.
[[nodiscard]] std::string registry_of(const std::string& image);

/// Returns what the `images` setting puts in the place of `image`. The longest pattern counts.
[[nodiscard]] std::string substitute_image(const std::string& image, const StringMap& images);

/// Returns the images that a Dockerfile's `FROM` lines name without a registry or a variable.
[[nodiscard]] Strings short_base_images(std::string_view dockerfile);

/// The prefixes by which a name leads to the host's files or to another engine, as in
/// "oci-archive:/path".
constexpr std::string_view kPathTransports =
    "dir oci oci-archive docker-archive docker-daemon sif tarball ostree";

}  // namespace heddle::isolation
