#pragma once

#include <cstdint>
#include <string>

#include "job/isolation/engines/engine.h"

// Images that heddle makes without a network. Making one throws `Error` on failure.
namespace heddle::isolation {

/// Returns the name of an image without any file, which is made on first use and kept.
[[nodiscard]] std::string empty_image(const Engine& engine);

/// An image for trying an engine out, which is removed with this object.
class MinimalImage {
 public:
  enum class Content : std::uint8_t {
    nothing,
    /// /bin/heddle, /bin/sh, and this machine's C library with the parts that GPU drivers need.
    programs
  };

  /// `engine` must outlive this object. `name` may be that of another `MinimalImage`, in another
  /// engine.
  explicit MinimalImage(const Engine& engine, std::string name = "",
                        Content content = Content::programs);
  MinimalImage(const MinimalImage&) = delete;
  MinimalImage& operator=(const MinimalImage&) = delete;
  ~MinimalImage();

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  const Engine& engine_;
  std::string name_;
};

}  // namespace heddle::isolation
