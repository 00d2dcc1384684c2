#include "results/line_reader.h"

namespace heddle::results {

std::vector<TextFormat> test_formats() {
  return {};
}

}  // namespace heddle::results
