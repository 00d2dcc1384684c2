#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "gpu/lease/shared_folder.h"

namespace heddle::lease {

/// `$HEDDLE_LOCK_DIR`, or `/run/lock/heddle`.
[[nodiscard]] std::string lock_folder_path();
/// What to do when that folder cannot be used.
[[nodiscard]] std::string lock_folder_remedy();
/// Why leases cannot be taken there; empty if they can. Makes the folder if it is missing.
[[nodiscard]] std::string lock_folder_fault();

/// Where the processes of a machine agree on who has what.
///
/// Holding something is a lock on a byte of the folder itself, at a place that its name gives. So
/// the kernel lets go when the holder dies, and no file that is damaged, planted or removed can
/// change who holds what.
class LockFolder {
 public:
  /// Keeps other processes from deciding anything while it lives.
  class Guard {
   public:
    /// Gives up after a moment, since the process that is in the way may be stopped.
    explicit Guard(const LockFolder& folder);
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard();
    explicit operator bool() const { return fd_ >= 0; }

   private:
    int fd_ = -1;
  };

  /// Throws `Error`.
  explicit LockFolder(const std::string& path = lock_folder_path());

  [[nodiscard]] const SharedFolder& files() const { return files_; }
  /// Lets go of everything, and opens what is at the path now.
  void reopen();

  /// Any number can hold a name: whoever wants it alone asks `holders` first, under a guard.
  void hold(std::string_view name) const;
  void drop(std::string_view name) const noexcept;
  /// Not counting this object.
  [[nodiscard]] std::size_t holders(std::string_view name) const;

  /// Tells all who listen that something has changed.
  void ring() const noexcept;
  /// False if it was listening already.
  bool listen();
  void stop_listening();
  /// The same, and gives the kernel's inotify instance back.
  void close_bell();
  /// Readable after a ring, until `hush`; -1 if the kernel has no watch to spare.
  [[nodiscard]] int bell() const { return watch_ < 0 ? -1 : bell_.get(); }
  /// Returns whether it had rung.
  bool hush() const;  // NOLINT(modernize-use-nodiscard): also called for its effect

 private:
  SharedFolder files_;
  /// Which byte of a name's range this object locks, so that holders can be counted.
  std::int64_t own_byte_;
  /// Kept open: closing one takes the kernel several milliseconds.
  Fd bell_;
  int watch_ = -1;
};

}  // namespace heddle::lease
