#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/device.h"

namespace device {

using Arguments = std::vector<std::string>;

/// The `main` of a test or benchmark: names the back end on standard error, and returns 0 if `body`
/// returns true, or 1 if it returns false or throws.
int run_program(int argc, char** argv, bool (*body)(const Arguments&));

struct Timing {
  int runs = 0;
  double microseconds = 0;
};

/// The time of one `work`, which adds to `stream`: after a warm-up, the median of several batches.
Timing measure(StreamHandle stream, const std::function<void()>& work);

}  // namespace device
