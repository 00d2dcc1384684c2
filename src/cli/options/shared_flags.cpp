#include "cli/options/shared_flags.h"

#include "support/base/error.h"

namespace heddle::cli {

void add_directory_flag(const Options::Group& group, std::string& directory) {
  group.value("-C,--directory", "DIR", directory, "Work as if started in this folder");
}

void add_config_flag(const Options::Group& group, std::string& file) {
  group.value("--config", "FILE", file, "Settings (~/.config/heddle/config.yml)");
}

Options::Group add_run_choice(Options& options, run::RunChoice& which) {
  options.positional("[RUN]", which.run, "The run's number (the current worktree's latest)");
  Options::Group group(options, "Flags");
  add_directory_flag(group, which.directory);
  return group;
}

void add_rerun_flags(const Options::Group& group, run::RunRequest& request) {
  group.values("-s,--secret", "NAME[=VALUE]", request.secrets.assignments, "A secret");
  group.value("--secret-file", "FILE", request.secrets.file, "Secrets (as the run had)");
  group.flag("--gh-token", request.gh_token, "Take GITHUB_TOKEN from gh auth token");
  group.values("--approve", "ENVIRONMENT", request.approved, kApproveHelp);
  group.values("--env", "NAME[=VALUE]", request.env.assignments,
               "An environment variable for every job");
  group.value("--env-file", "FILE", request.env.file, "Environment variables (as the run had)");
  group.value("-e,--eventpath", "FILE", request.payload_file, "The payload (as the run had)");
  group.flag("--no-merge", request.no_merge, kNoMergeHelp);
  group.value("--config", "FILE", request.config_file, "Settings (as the run had)");
  group.values("--gpu", "ID", request.gpus, "Use this GPU, whatever the label asks");
  group.flag("--share-gpu", request.share_gpu, "Do not wait for compute work outside heddle");
}

void PauseFlags::add_to(const Options::Group& group) {
  group.flag("--pause-on-failure", pauses_,
             "Open a shell when a step fails; then retry, skip or abort");
  group.value("--idle-timeout", "TIME", idle_, kIdleHelp);
}

double PauseFlags::seconds() const {
  if (!pauses_ && !idle_.empty()) throw InvalidInput("--idle-timeout needs --pause-on-failure");
  return pauses_ ? parse_time("--idle-timeout", idle_.empty() ? kDefaultIdleTime : idle_) : 0;
}

}  // namespace heddle::cli
