#pragma once

#include "storage/store.h"
#include "support/base/error.h"

namespace heddle::actions {

/// An upload that gives its space back at once if the step fails or is stopped.
class PendingUpload {
 public:
  explicit PendingUpload(storage::Store& store) : store_(store), upload_(store.begin_upload()) {}
  PendingUpload(const PendingUpload&) = delete;
  PendingUpload& operator=(const PendingUpload&) = delete;
  ~PendingUpload() {
    try {
      store_.discard(upload_.id);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it goes when the store does
    }
  }

  [[nodiscard]] int id() const { return upload_.id; }
  /// It stays readable after the upload is used up.
  [[nodiscard]] int file() const { return upload_.file.get(); }

 private:
  storage::Store& store_;
  storage::Upload upload_;
};

}  // namespace heddle::actions
