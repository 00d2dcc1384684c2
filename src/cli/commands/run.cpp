#include "cli/commands/run.h"

#include "cli/commands/commands.h"
#include "cli/commands/plan.h"
#include "cli/options/act_flags.h"
#include "cli/options/shared_flags.h"
#include "output/terminal/terminal.h"
#include "run/coordinator/commands.h"
#include "workflow/model/events.h"

namespace heddle::cli {
namespace {

void add_event_flags(Options& options, run::RunRequest& request) {
  const Options::Group event(options, "The event");
  event.value("-e,--eventpath", "FILE", request.payload_file,
              "Its payload, as JSON; by default one is made up");
  event.value("--action", "TYPE", request.event.action, "Its activity type, such as labeled");
  event.value("--ref", "REF", request.event.ref, "Push as this branch, or as refs/tags/NAME");
  event.value("--base", "BRANCH", request.event.base,
              "A pull request's base; changed files are counted from it");
  event.values("--pr-label", "LABEL", request.event.labels, "A label of the pull request");
  event.flag("--draft", request.event.draft, "The pull request is a draft");
  event.flag("--no-merge", request.no_merge, kNoMergeHelp);
  event.values("--changed", "FILE", request.changed,
               "A changed file, instead of those that git finds");
  event.value("-a,--actor", "LOGIN", request.actor, "Who caused it");
  event.value("--defaultbranch", "BRANCH", request.default_branch,
              "The repository's default branch");
  event.value("--remote-name", "NAME", request.remote,
              "The git remote that names the repository (origin)");
}

void add_variable_flags(Options& options, run::RunRequest& request) {
  const Options::Group values(options, "Values (without =VALUE, taken from the environment)");
  values.values("-s,--secret", "NAME[=VALUE]", request.secrets.assignments, "A secret");
  values.flag("--gh-token", request.gh_token, "Take GITHUB_TOKEN from gh auth token");
  values.values("--approve", "ENVIRONMENT", request.approved, kApproveHelp);
  values.values("--var", "NAME[=VALUE]", request.vars.assignments,
                "A variable of the vars context");
  values.values("--env", "NAME[=VALUE]", request.env.assignments,
                "An environment variable for every job");
  values.values("--input", "NAME[=VALUE]", request.inputs.assignments,
                "An input of workflow_dispatch");
  values.value("--secret-file", "FILE", request.secrets.file, "Secrets (.secrets)");
  values.value("--var-file", "FILE", request.vars.file, "Variables (.vars)");
  values.value("--env-file", "FILE", request.env.file, "Environment variables for every job");
  values.value("--input-file", "FILE", request.inputs.file, "Inputs (.input)");
}

void add_job_flags(Options& options, run::RunRequest& request) {
  const Options::Group what(options, "What runs");
  add_directory_flag(what, request.directory);
  what.values("-W,--workflows", "PATH", request.workflows,
              "A workflow file or folder (.github/workflows)");
  what.values("-j,--job", "ID", request.jobs, "Only this job and those that it needs");
  what.values("--matrix", "KEY:VALUE", request.matrix, "Only the matrix legs with this value");
  what.values("--skip-step", "NAME", request.skip_steps,
              "Leave out the steps with this name, id or action");
  what.values("--local-repository", "OWNER/REPO@REF=DIR", request.local_repositories,
              "Take this action or workflow from a folder");

  const Options::Group where(options, "Where it runs");
  where.values("-P,--platform", "LABEL=IMAGE", request.platforms,
               "Run jobs with this label in an image; -self-hosted for no isolation");
  where.value("--isolation", "KIND", request.isolation,
              "sandbox (the default), container (with sudo) or none", "sandbox container none");
  where.values("--mount", "PATH[:ro]", request.mounts,
               "Show this to jobs in the sandbox or a container");
  where.flag("--untrusted", request.untrusted,
             "Run as a fork's pull request does: confined, with no secrets");
  where.values("--gpu", "ID", request.gpus, "Use this GPU, whatever the label asks");
  where.flag("--share-gpu", request.share_gpu, "Do not wait for compute work outside heddle");
  where.flag("-b,--bind", request.bind, "Work in the working tree itself");
  where.flag("-r,--reuse", request.reuse, "Keep each job's workspace from run to run");
  add_config_flag(where, request.config_file);
}

}  // namespace

RunFlags parse_run_flags(const std::string& command, const std::string& about, Strings arguments) {
  for (const auto& note : drop_idle_flags(arguments))
    output::print_error(cat("heddle: ", note, '\n'));
  Options options(command, about,
                  {"pull_request --pr-label gpu", "-j test --matrix arch:sm_90 -s HF_TOKEN"});
  RunFlags flags;
  auto& request = flags.request;
  std::string event;
  std::string job_count;
  std::string format = "text";
  options.positional("[EVENT]", event,
                     "push (the default), pull_request, workflow_dispatch or another",
                     workflow::event_names());
  add_event_flags(options, request);
  add_job_flags(options, request);
  const Options::Group where(options, "Where it runs");
  where.value("--concurrent-jobs", "N", job_count,
              "Jobs of this run at once (as many as the machine has slots)");
  where.flag("--action-offline-mode", request.offline,
             "Use only the actions that have been downloaded");
  add_variable_flags(options, request);
  const Options::Group results(options, "Results");
  PauseFlags pause;
  pause.add_to(results);
  results.flag("--no-results", request.no_results, "Do not read findings, tests and benchmarks");
  const Options::Group output(options, "Output");
  output.flag("-n,--dryrun,-g,--graph", flags.plan_only, "The same as heddle plan");
  output.flag("-l,--list", flags.list, "List the jobs");
  output.flag("--json", flags.json, "The plan or the list as JSON");
  output.flag("--mermaid", flags.mermaid, "The plan as a Mermaid graph");
  output.flag("-q,--quiet", request.quiet, "Leave out the steps' output");
  output.value("--format", "FORMAT", format, "text, json or mermaid: the same as those flags",
               "text json mermaid");
  options.parse(std::move(arguments));
  check_choice("--format", format, "text json mermaid");
  flags.json |= format == "json";
  flags.mermaid |= format == "mermaid";

  request.event_named = !event.empty();
  if (request.event_named) request.event.name = event;
  request.concurrent_jobs = parse_count("--concurrent-jobs", job_count);
  request.pause_seconds = pause.seconds();
  return flags;
}

int run_command(Strings arguments) {
  auto flags = parse_run_flags(
      "run", "Runs the workflows that an event triggers, on the working tree as it is.",
      std::move(arguments));
  if (flags.plan_only || flags.list || flags.mermaid) return show_plan(std::move(flags));
  if (flags.json)
    output::print_error(
        "heddle: --json has no effect on a run: \"heddle show --json\" gives its results\n");
  return run::run_workflows(std::move(flags.request));
}

}  // namespace heddle::cli
