#pragma once

#include <sys/types.h>

#include <vector>

#include "hosts/file_transfer/supplier.h"
#include "support/os/fd.h"

namespace heddle::remote {

/// The processes that answer a job's requests.
class Suppliers {
 public:
  explicit Suppliers(const supply::Grant& grant) : grant_(grant) {}
  Suppliers(const Suppliers&) = delete;
  Suppliers& operator=(const Suppliers&) = delete;
  ~Suppliers() { end(); }

  /// Returns the socket for one request. Throws `Error`.
  [[nodiscard]] Fd start();
  void end();

 private:
  const supply::Grant& grant_;
  std::vector<pid_t> pids_;
};

}  // namespace heddle::remote
