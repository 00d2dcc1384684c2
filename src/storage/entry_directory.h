#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "support/base/text.h"
#include "support/os/fd.h"
#include "workflow/expr/value.h"

namespace heddle::storage {

/// Waits for the lock on `folder`, which it makes if need be. The lock lasts as long as the result,
/// which is a file that its holder may keep notes in.
[[nodiscard]] Fd lock_folder(const std::string& folder);

/// Returns a file on the disk of `folder` that has no name, so it goes with its last descriptor.
[[nodiscard]] Fd nameless_file(const std::string& folder);

/// A folder of items, each a file `NAME.data` and a record `NAME.json`. The record comes last and
/// goes first, so reading takes no lock. Whoever changes the folder holds the lock that covers it.
///
/// The record is a file of its own because jobs get descriptors of the data: a job that writes
/// through one cannot make the digest fit.
class EntryDirectory {
 public:
  explicit EntryDirectory(std::string folder) : folder_(std::move(folder)) {}

  [[nodiscard]] Strings names() const;
  /// Returns nothing if there is no such item. Throws `Error` if the record is damaged.
  [[nodiscard]] std::optional<expr::Value> record(const std::string& name) const;
  /// Returns a closed `Fd` if there is no such item.
  [[nodiscard]] Fd open(const std::string& name) const;
  [[nodiscard]] std::string record_path(const std::string& name) const;
  [[nodiscard]] std::string data_path(const std::string& name) const;

  /// `data` is a `nameless_file` of `size` bytes. It is copied only if it cannot be linked.
  void put(const std::string& name, int data, std::size_t size, const expr::Value& record) const;
  void remove(const std::string& name) const;
  /// Removes what a process that died in `put` or `remove` has left.
  void sweep() const;

 private:
  std::string folder_;
};

}  // namespace heddle::storage
