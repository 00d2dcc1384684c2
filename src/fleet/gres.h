#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "gpu/wish.h"

namespace heddle::fleet {

/// One of Slurm's generic resources, such as "gpu", "gpu:h100" or "gpu:h100:2".
struct Gres {
  std::string name = "gpu";
  std::string type;
  std::size_t count = 1;

  /// Of a list, the first.
  [[nodiscard]] static Gres parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  /// What its type tells about the GPU; nothing is guessed.
  [[nodiscard]] gpu::Gpu gpu() const;
};

}  // namespace heddle::fleet
