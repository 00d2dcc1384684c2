#pragma once

#include <optional>
#include <string>

#include "storage/entry_directory.h"
#include "storage/store.h"

namespace heddle::storage {

/// Begins the scope that an untrusted job writes to. No ref has a colon.
constexpr std::string_view kUntrustedScope = "untrusted:";

/// The caches of a `Store`. docs/reference/cache-format.md gives the format.
class Caches {
 public:
  explicit Caches(protocol::StoreSpec spec);

  /// Returns a new file that `save` can take without copying it.
  [[nodiscard]] Fd new_file() const { return nameless_file(root_); }

  [[nodiscard]] bool has(const std::string& key, const std::string& version) const;
  [[nodiscard]] bool save(int file, const std::string& key, const std::string& version) const;
  [[nodiscard]] std::optional<CacheEntry> find(const Strings& keys,
                                               const std::string& version) const;

 private:
  struct Record;

  [[nodiscard]] std::string own_name(const std::string& key, const std::string& version) const;
  [[nodiscard]] std::optional<Record> read(const std::string& name) const;
  /// Returns the records of that scope and version, the newest first.
  [[nodiscard]] std::vector<Record> read_all(const std::string& scope,
                                             const std::string& version) const;
  [[nodiscard]] std::optional<CacheEntry> open_if_intact(const Record& record) const;
  /// Removes the entries that were used longest ago, until `size` more bytes fit.
  void make_room(std::size_t size) const;

  protocol::StoreSpec spec_;
  /// This folder holds the lock, and an `EntryDirectory` for each repository.
  std::string root_;
  EntryDirectory entry_directory_;
};

}  // namespace heddle::storage
