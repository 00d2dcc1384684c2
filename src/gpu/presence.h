#pragma once

#include "gpu/labels.h"

namespace heddle::gpu {

/// How many GPUs this machine's drivers show.
struct Presence {
  int nvidia = 0;
  int amd = 0;

  [[nodiscard]] static Presence detect();
  [[nodiscard]] int count(Vendor vendor) const;
};

}  // namespace heddle::gpu
