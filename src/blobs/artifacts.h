#pragma once

#include <string>
#include <vector>

#include "blobs/shelf.h"
#include "blobs/store.h"

namespace heddle::blobs {

/// The artifacts of one run. docs/caches.md gives the format.
class Artifacts {
 public:
  explicit Artifacts(const std::string& folder) : folder_(folder), shelf_(folder) {}

  /// The oldest first.
  [[nodiscard]] std::vector<Artifact> list() const;
  [[nodiscard]] Fd open(int id) const;
  /// `file` is a `nameless_file`.
  [[nodiscard]] Artifact save(int file, const std::string& name,
                              const std::string& mime_type) const;
  /// Does nothing if another job was first.
  void remove(int id) const;

 private:
  std::string folder_;
  Shelf shelf_;
};

}  // namespace heddle::blobs
