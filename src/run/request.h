#pragma once

#include <cstddef>
#include <string>

#include "base/text.h"
#include "plan/event.h"

namespace heddle::run {

/// `NAME=VALUE` or `NAME` flags, and the file that they override.
struct VariableFlags {
  Strings assignments;
  /// Empty for the default file, which need not exist.
  std::string file;
};

/// The command line of `run` and `plan`, as the user gave it.
struct Request {
  /// Its payload is still in `payload_file`.
  plan::EventRequest event;
  bool event_named = false;
  std::string payload_file;
  Strings changed;

  std::string directory;
  Strings workflows;
  Strings jobs;
  Strings matrix;

  VariableFlags secrets;
  VariableFlags vars;
  VariableFlags env;
  VariableFlags inputs;

  std::string config_file;
  Strings platforms;
  Strings local_repositories;
  Strings skip_steps;
  std::size_t concurrent_jobs = 0;
  Strings gpus;
  bool share_gpu = false;
  std::string isolation;
  Strings mounts;
  bool offline = false;
  bool gh_token = false;
  bool bind = false;
  bool reuse = false;
  bool quiet = false;
  bool no_results = false;

  std::string actor;
  std::string default_branch;
  std::string remote = "origin";
};

}  // namespace heddle::run
