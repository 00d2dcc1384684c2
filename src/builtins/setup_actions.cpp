#include "builtins/builtin.h"
#include "builtins/ccache.h"
#include "builtins/setup_python.h"

namespace heddle::builtins {

const Builtin* find_setup_action(std::string_view name) {
  if (name == "actions/setup-python") return &setup_python_action();
  if (among(name, "hendrikmuhs/ccache-action ggml-org/ccache-action")) return &ccache_action();
  return nullptr;
}

}  // namespace heddle::builtins
