#include "support/os/loaded_libraries.h"

#include <link.h>

namespace heddle {

Strings loaded_libraries() {
  Strings libraries;
  ::dl_iterate_phdr(
      [](dl_phdr_info* loaded, std::size_t, void* into) {
        const std::string_view path = loaded->dlpi_name;
        if (path.starts_with('/')) static_cast<Strings*>(into)->emplace_back(path);
        return 0;
      },
      &libraries);
  return libraries;
}

}  // namespace heddle
