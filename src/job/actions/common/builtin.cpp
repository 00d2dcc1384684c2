#include "job/actions/common/builtin.h"

#include "job/actions/common/inputs.h"

namespace heddle::actions {

std::string Invocation::input(std::string_view name, std::string_view fallback) const {
  return read_input(inputs, name, fallback);
}

bool Invocation::flag(std::string_view name, bool fallback) const {
  return read_flag(inputs, name, fallback);
}

}  // namespace heddle::actions
