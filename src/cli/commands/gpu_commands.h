#pragma once

#include <cstddef>
#include <string>

#include "support/base/text.h"

// Each returns its exit code, or throws `InvalidInput`.
namespace heddle::run {

int list_gpus(const std::string& config_file, bool json);
int quarantine_gpus(const std::string& config_file, const Strings& names,
                    const std::string& reason);
int clear_gpus(const std::string& config_file, const Strings& names);

int doctor(const std::string& config_file, bool json);

struct LeaseRequest {
  /// 0 for as many as the labels say.
  std::size_t count = 0;
  Strings labels;
  Strings gpus;
  bool share = false;
  std::string config_file;
  Strings command;
};

int run_under_lease(const LeaseRequest& request);

}  // namespace heddle::run
