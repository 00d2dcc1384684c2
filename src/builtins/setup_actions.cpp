#include "builtins/builtin.h"

namespace heddle::builtins {

const Builtin* find_setup_action(std::string_view /*name*/) {
  return nullptr;
}

}  // namespace heddle::builtins
