#include "cli/commands/history_flags.h"

#include "cli/commands/commands.h"
#include "cli/options/options.h"
#include "run/coordinator/commands.h"
#include "support/base/error.h"
#include "support/base/units.h"

namespace heddle::cli {
namespace {

using Group = Options::Group;

void add_directory(const Group& group, std::string& directory) {
  group.value("-C,--directory", "DIR", directory, "Work as if started in this folder");
}

Group add_run(Options& options, run::RunChoice& which) {
  options.positional("[RUN]", which.run, "The run's number (the repository's latest)");
  Group group(options, "Flags");
  add_directory(group, which.directory);
  return group;
}

/// What a run's journal cannot hold, or may no longer be where it was.
void add_renewed_flags(const Group& group, run::RunRequest& request) {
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

}  // namespace

int runs(Strings arguments) {
  Options options("runs", "Lists the repository's runs, the newest first.",
                  {"", "--branch main --status failure --limit 5"});
  RunsRequest request;
  std::string limit;
  const Group group(options, "Flags");
  add_directory(group, request.directory);
  group.value("-L,--limit", "N", limit, "At most this many (20); 0 for all");
  group.value("--branch", "NAME", request.branch, "Only those on this branch or tag");
  group.value("--event", "EVENT", request.event, "Only those of this event");
  group.value("--status", "STATUS", request.conclusion,
              "success, failure, cancelled, incomplete, running or lost",
              "success failure cancelled incomplete running lost");
  group.flag("--json", request.json, "The list as JSON");
  options.parse(std::move(arguments));
  if (!limit.empty()) request.limit = parse_count("--limit", limit);
  return list_runs(request);
}

int show(Strings arguments) {
  Options options("show", "Shows a run: its jobs, steps, findings, tests and benchmarks.",
                  {"", "12 --json"});
  run::RunChoice which;
  bool json = false;
  add_run(options, which).flag("--json", json, "All of it as JSON");
  options.parse(std::move(arguments));
  return show_run(which, json);
}

int logs(Strings arguments) {
  Options options("logs", "Prints the output of a run's jobs.",
                  {"--failed", "12 'test (sm_90)'", "--follow"});
  LogsRequest request;
  const auto group = add_run(options, request.which);
  options.positional("[JOB]", request.job, "A job's name or id (all)");
  group.flag("-f,--follow", request.follow, "Go on until the run ends");
  group.flag("--failed", request.failed_only, "Only the jobs that failed");
  options.parse(std::move(arguments));
  return show_logs(request);
}

int write_report(Strings arguments) {
  Options options("report", "Writes a run's results as one document.",
                  {"-o report.html", "12 --format markdown"});
  ReportRequest request{.version = HEDDLE_VERSION};
  const auto group = add_run(options, request.which);
  group.value("--format", "FORMAT", request.format,
              "html, markdown, junit or sarif (by the file's name, or html)",
              "html markdown junit sarif");
  group.value("-o,--output", "FILE", request.output, "Write it there (standard output)");
  options.parse(std::move(arguments));
  return cli::write_report(request);
}

int artifacts(Strings arguments) {
  Options options("artifacts", "Lists the artifacts of a run, or gets their files out.",
                  {"-o out", "12 --json"});
  ArtifactRequest request;
  const auto group = add_run(options, request.which);
  group.value("-o,--output", "DIR", request.output, "Write each artifact to DIR/NAME/");
  group.flag("--json", request.json, "The list as JSON");
  options.parse(std::move(arguments));
  return list_artifacts(request);
}

int resume(Strings arguments) {
  Options options("resume",
                  "Runs again what did not succeed in a run, on the working tree as it is now.",
                  {"", "12 -s HF_TOKEN --pause-on-failure"});
  run::RunChoice which;
  run::RunRequest renewed;
  PauseFlags pause;
  const auto group = add_run(options, which);
  add_renewed_flags(group, renewed);
  group.values("--skip-step", "NAME", renewed.skip_steps,
               "Leave out the steps with this name, id or action");
  group.values("-P,--platform", "LABEL=IMAGE", renewed.platforms,
               "Run jobs with this label in an image; -self-hosted for no isolation");
  group.values("--mount", "PATH[:ro]", renewed.mounts,
               "Show this to jobs in the sandbox or a container");
  group.values("--local-repository", "OWNER/REPO@REF=DIR", renewed.local_repositories,
               "Take this action or workflow from a folder");
  group.values("--var", "NAME[=VALUE]", renewed.vars.assignments, "A variable of the vars context");
  pause.add_to(group);
  group.flag("-q,--quiet", renewed.quiet, "Leave out the steps' output");
  options.parse(std::move(arguments));
  renewed.pause_seconds = pause.seconds();
  return run::resume(which, renewed);
}

int shell(Strings arguments) {
  Options options("shell",
                  "Opens a shell where a job failed: in its workspace, with the step's variables, "
                  "in its container and under a new lease.",
                  {"", "12 'test (sm_90)'", "<<< 'ctest --rerun-failed'"});
  run::RunChoice which;
  std::string job;
  run::RunRequest renewed;
  std::string idle = kDefaultIdleTime;
  const auto group = add_run(options, which);
  options.positional("[JOB]", job, "A job's name or id (the first that failed)");
  add_renewed_flags(group, renewed);
  group.value("--idle-timeout", "TIME", idle, kIdleHelp);
  options.parse(std::move(arguments));
  renewed.pause_seconds = parse_time("--idle-timeout", idle);
  return run::open_shell(which, job, renewed);
}

int bench(Strings arguments) {
  Options options("bench",
                  "Compares the benchmarks of two result files, folders or runs. Exits with 1 on a "
                  "regression.",
                  {"compare before.json after.json", "compare 11 12"});
  CompareRequest request;
  std::string action;
  options.positional("ACTION", action, "compare", {"compare"});
  options.positional("OLD", request.before, "A file, a folder or a run's number");
  options.positional("NEW", request.after, "The same");
  const Group group(options, "Flags");
  add_directory(group, request.directory);
  group.flag("--fail-on-missing", request.fail_on_missing, "Also if NEW lacks one of OLD");
  group.flag("--json", request.json, "The comparison as JSON");
  options.parse(std::move(arguments));
  if (action != "compare" || request.after.empty())
    throw InvalidInput("expected: heddle bench compare OLD NEW");
  return compare_benchmarks(request);
}

int collect_garbage(Strings arguments) {
  Options options("gc",
                  "Removes old runs with their logs and artifacts, and kept workspaces, snapshots "
                  "and mirrors. The baselines of benchmarks stay.",
                  {"--dry-run", "--all --older-than 7d --keep 5"});
  GarbageRequest request;
  std::string age = "90d";
  std::string keep = "20";
  const Group group(options, "Flags");
  add_directory(group, request.directory);
  group.value("--older-than", "TIME", age, "Only what is older than this (90d)");
  group.value("--keep", "N", keep, "But never the latest N runs (20)");
  std::string size;
  group.value("--max-size", "SIZE", size, "Also the oldest runs, until the rest fit into this");
  group.flag("--runs-only", request.runs_only, "Leave the workspaces, snapshots and mirrors");
  group.flag("--all", request.all_repositories, "Of every repository");
  group.flag("-n,--dry-run", request.dry_run, "Only say how much that would be");
  group.value("--config", "FILE", request.config_file, kConfigHelp);
  options.parse(std::move(arguments));
  request.older_than = among(age, "0 0s 0d") ? 0 : parse_time("--older-than", age);
  request.max_size = parse_bytes(size).value_or(0);
  if (!size.empty() && request.max_size == 0)
    throw InvalidInput(
        cat("--max-size ", quote(size), ": expected a size such as 500MiB or 20GiB"));
  request.keep = parse_count("--keep", keep);
  return cli::collect_garbage(request);
}

}  // namespace heddle::cli
