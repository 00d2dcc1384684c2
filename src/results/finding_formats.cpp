#include "results/line_reader.h"

namespace heddle::results {

std::vector<TextFormat> finding_formats() {
  return {};
}

}  // namespace heddle::results
