#include "job/isolation/engines/container_toolkit.h"

#include <algorithm>

#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::isolation {
namespace {

bool cdi_file_mentions(const std::string& file, std::string_view text) {
  try {
    return contains(read_file(file, 16 * kMebibyte), text);
  } catch (const Error&) {
    return false;  // the engine cannot read it either
  }
}

/// A podman before 4.1 takes a CDI name for a path.
bool knows_no_cdi(std::string_view complaint) {
  return contains(complaint, "stat nvidia.com/gpu=");
}

}  // namespace

Strings nvidia_cdi_files() {
  Strings files;
  for (const char* folder : {"/var/run/cdi", "/etc/cdi"}) {
    for (const auto& name : list_directory(folder)) {
      if (auto file = cat(folder, '/', name); cdi_file_mentions(file, "nvidia.com/gpu"))
        files.push_back(std::move(file));
    }
  }
  return files;
}

bool blames_toolkit(std::string_view complaint) {
  return contains(complaint, "unresolvable CDI") || knows_no_cdi(complaint) ||
         contains(complaint, "could not select device driver");
}

std::string cdi_remedy(std::string_view complaint) {
  if (knows_no_cdi(complaint)) return "install podman 4.1 or later, which knows CDI";
  // With this flag the file suits every podman. Without it, podman 4 rejects the whole file if any
  // device belongs to a group.
  const auto generate = [](const std::string& file) {
    return cat(
        "run \"sudo nvidia-ctk cdi generate --feature-flag "
        "no-additional-gids-for-device-nodes --output ",
        shell_quote(file), "\" (before toolkit 1.19, without the feature flag)");
  };
  const std::string lasting = "/etc/cdi/nvidia.yaml";
  const auto files = nvidia_cdi_files();
  if (files.empty()) return "install the NVIDIA Container Toolkit, and " + generate(lasting);
  const auto too_new = std::ranges::find_if(
      files, [](const std::string& file) { return cdi_file_mentions(file, "additionalGids"); });
  if (too_new == files.end() || !contains(complaint, "unresolvable CDI"))
    return cat(printable(files[0]), " may be out of date: ", generate(files[0]));
  // The toolkit's service writes the file in /var/run again, which podman 4 then passes over.
  return cat("podman 4 cannot read the field additionalGids in ", printable(*too_new), ": ",
             generate(too_new->starts_with("/etc/") ? *too_new : lasting));
}

}  // namespace heddle::isolation
