#include "hosts/local/host_report.h"

#include "gpu/lease/missing_memory.h"
#include "gpu/lease/slot.h"
#include "support/base/error.h"

namespace heddle::hosts {

void HostReport::refresh() {
  quarantined.clear();
  for (auto& [id, verdict] : lease::quarantine_in_force(inventory.gpus))
    quarantined.push_back(std::move(verdict));
  leased.clear();
  try {
    const lease::LockFolder folder;
    for (const auto& gpu : inventory.gpus) {
      if (folder.holders(lease::lock_name(folder, gpu)) > 0) leased.push_back(gpu.id);
    }
    jobs = folder.holders(lease::Slot(folder, {}).name());
  } catch (const Error&) {
    jobs = 0;  // a job that needs the folder reports the error
  }
}

}  // namespace heddle::hosts
