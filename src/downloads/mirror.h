#pragma once

#include <functional>
#include <string>

#include "downloads/source.h"

namespace heddle::downloads {

/// A bare repository that keeps what has been fetched, so that the next fetch brings only what is
/// new. Nobody else uses it while this object lives.
class Mirror {
 public:
  using Fetch = std::function<void(const std::string& into, const Wanted&)>;

  /// `identity` tells it from the others in `mirrors`. `pause` is called while another process has
  /// it, and may throw.
  Mirror(const std::string& mirrors, std::string_view identity, Runner run,
         const std::function<void()>& pause);

  /// Gets all that a fetch of `wanted` from here will need. Throws `Error`, also for a refspec of a
  /// kind that checkouts do not use.
  void update(const Wanted& wanted, const Fetch& fetch) const;
  [[nodiscard]] const std::string& folder() const { return folder_; }

 private:
  void fill(const std::string& folder, Wanted wanted, const std::string& object,
            const Fetch& fetch) const;

  std::string folder_;
  Runner run_;
  Fd lock_;
};

}  // namespace heddle::downloads
