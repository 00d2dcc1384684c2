#pragma once

#include <string>

#include "workflow/lint/action_index.h"

namespace heddle::run {

/// The command line of `check`.
struct CheckRequest {
  Strings paths;
  std::string directory;
  std::string config_file;
  Strings local_repositories;
  std::string format = "text";
  bool strict = false;
};

/// Returns the exit code, or throws `InvalidInput`.
int check_files(const CheckRequest& request, lint::BuiltinInputs builtin_inputs,
                std::string_view version);

}  // namespace heddle::run
