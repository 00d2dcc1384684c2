#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "gpu/lease/shared_folder.h"

namespace heddle::lease {

/// Returns `$HEDDLE_LOCK_DIR` if that is set, and otherwise `/run/lock/heddle`.
[[nodiscard]] std::string lock_folder_path();
/// Returns advice for a user who cannot use the lock folder.
[[nodiscard]] std::string lock_folder_remedy();
/// Returns why leases cannot be taken in the lock folder, or an empty string if they can. Creates
/// the folder if it is missing.
[[nodiscard]] std::string lock_folder_fault();

/// The folder through which the processes of a machine agree on who holds which GPU or slot.
///
/// A process holds a name by locking one byte of the folder itself, at an offset derived from the
/// name. So the kernel releases the name when the holder dies, and no damaged, planted or removed
/// file can change who holds what. docs/reference/leases.md describes the format.
class LockFolder {
 public:
  /// An exclusive lock on the folder. A process decides what it may take only while it has a guard.
  class Guard {
   public:
    /// Gives up after a moment, because the process that has the lock may be stopped. The guard
    /// then converts to false.
    explicit Guard(const LockFolder& folder);
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard();
    explicit operator bool() const { return fd_ >= 0; }

   private:
    int fd_ = -1;
  };

  /// Opens the folder, and creates it if it is missing. Throws `Error` on failure.
  explicit LockFolder(const std::string& path = lock_folder_path());

  [[nodiscard]] const SharedFolder& files() const { return files_; }
  /// Releases every name, and opens the folder that is now at the path.
  void reopen();

  /// Holds `name`. Any number of processes can hold one name, so a caller that needs it exclusively
  /// must check `holders` first, under a `Guard`.
  void hold(std::string_view name) const;
  void drop(std::string_view name) const noexcept;
  /// Returns how many holders `name` has, not counting this object.
  [[nodiscard]] std::size_t holders(std::string_view name) const;

  /// Notifies every listening process that something has changed.
  void notify() const noexcept;
  /// Starts listening for `notify`. Returns false if this object was already listening, or if the
  /// kernel has no inotify watch to spare.
  bool listen();
  void stop_listening();
  /// Stops listening, and also closes the inotify instance.
  void close_notifications();
  /// Returns a descriptor that is readable from a `notify` until `drain_notifications` is called.
  /// Returns -1 if this object is not listening, as when the kernel has no watch to spare.
  [[nodiscard]] int notification_fd() const { return watch_ < 0 ? -1 : inotify_.get(); }
  /// Discards pending notifications. Returns whether there were any.
  bool drain_notifications() const;  // NOLINT(modernize-use-nodiscard): also called for its effect

 private:
  SharedFolder files_;
  /// The byte that this object locks within each name's range. Holders lock different bytes so that
  /// they can be counted.
  std::int64_t own_byte_;
  /// The inotify instance. It stays open after `stop_listening`, because closing one takes the
  /// kernel several milliseconds.
  Fd inotify_;
  int watch_ = -1;
};

}  // namespace heddle::lease
