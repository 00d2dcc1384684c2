#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "support/git/git.h"
#include "support/git/source.h"

namespace heddle::git {

/// A bare repository that keeps what has been fetched, so that the next fetch brings only what is
/// new. Nobody removes it while this object lives, and nobody else changes it until `unlock`.
class Mirror {
 public:
  using Fetch = std::function<void(const std::string& into, const Wanted&)>;

  /// `identity` selects one of the mirrors in the folder `mirrors`. `pause` is called while another
  /// process has the mirror locked, and may throw.
  Mirror(const std::string& mirrors, std::string_view identity, Runner run,
         const std::function<void()>& pause);
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror() { unlock(); }

  /// Gets all that a fetch of `wanted` from here will need. Throws `Error`, also for a refspec of a
  /// kind that checkouts do not use.
  void update(const Wanted& wanted, const Fetch& fetch);
  /// Creates the repository, with the hash format of the id `object`, unless it exists.
  void initialize(std::string_view object) const;
  /// This reads all of the mirror, so it is for use after a failure.
  [[nodiscard]] bool is_damaged() const;
  /// Empties the mirror if it is damaged, and returns whether it was.
  bool discard_if_damaged();
  /// Lets others add to the mirror, while this process only reads it.
  void unlock() noexcept;

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] Git git() const { return Git::of_heddle(run_, folder_); }

 private:
  void fill(const std::string& folder, Wanted wanted, const std::string& object,
            const Fetch& fetch) const;

  std::string folder_;
  Runner run_;
  Fd lock_;
  Fd hold_;
  std::size_t size_at_start_ = 0;
};

}  // namespace heddle::git
