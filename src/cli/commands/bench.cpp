#include <unistd.h>

#include <algorithm>
#include <map>

#include "cli/commands/commands.h"
#include "cli/options/shared_flags.h"
#include "history/comparisons.h"
#include "history/job_results.h"
#include "output/terminal/history_report.h"
#include "output/terminal/result_lines.h"
#include "results/read/result_file.h"
#include "run/setup/exit_code.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::cli {
namespace {

/// The benchmarks of one job, or of all files.
struct JobBenchmarks {
  std::string title;
  /// The hardware that the job ran on, or empty for files.
  std::string hardware;
  std::vector<history::Comparison> benchmarks;
  history::JobKey key;
};

/// One side of a comparison, by the name and the leg of each `key`. Files have neither.
using Side = std::map<std::string, JobBenchmarks>;

void read_path(const std::string& path, const std::string& shown, bool is_named,
               history::JobRow& into) {
  if (is_directory(path)) {
    for (const auto& name : list_directory(path)) {
      if (!is_symlink(cat(path, '/', name)))
        read_path(cat(path, '/', name), cat(shown, '/', name), false, into);
    }
    return;
  }
  if (!is_named && !results::ResultFile::may_hold_results(shown)) return;
  auto file = results::ResultFile::on_disk(path, shown);
  file.is_expected = is_named;
  protocol::Results read{shown};
  results::read_result_file(file, read);
  for (const auto& finding : read.findings) {
    if (finding.family == protocol::kInput && finding.kind == "unreadable")
      throw InvalidInput(printable(finding.message));
  }
  into.results.push_back({std::move(read), std::nullopt});
}

Side read_side(const history::PastRuns& past, const std::string& typed) {
  Side side;
  const auto add = [&](const history::JobKey& key, JobBenchmarks group, history::JobRow job) {
    group.key = key;
    job.judged.reset();
    group.benchmarks = history::results_of(job).benchmarks;
    if (!group.benchmarks.empty()) side[key.name + key.leg] = std::move(group);
  };
  const auto path = resolve_typed_path(current_directory(), typed);
  const bool is_run = all_digits(typed) && !is_file(path);
  if (is_run) {
    const auto view = past.load(past.find(typed));
    for (const auto& [number, job] : view.jobs)
      add(history::key_of(view, job),
          {job.title, job.judged ? job.judged->hardware : history::hardware_of(view, job)}, job);
  } else if (exists(path)) {
    history::JobRow files;
    read_path(path, typed, true, files);
    add({}, {}, std::move(files));
  } else {
    throw InvalidInput(cat(quote(typed), " is no file, and not the number of a run"));
  }
  if (side.empty())
    throw InvalidInput(cat(is_run ? "run " + typed : quote(typed),
                           " has no benchmarks of a format that heddle knows"));
  return side;
}

/// Files do not say which job they belong to.
void pair_files_with_job(Side& files, const Side& jobs, const std::string& run) {
  if (!files.contains("") || jobs.contains("")) return;
  if (jobs.size() > 1)
    throw InvalidInput(cat("run ", run, " has benchmarks in ", jobs.size(),
                           " jobs; compare it with a run, or get its files with heddle artifacts"));
  files = {{jobs.begin()->first, files.at("")}};
}

/// A leg whose name is its own stays the same leg when a matrix value that the name lacks changes.
void pair_changed_legs(Side& before, const Side& after) {
  for (const auto& [key, later] : after) {
    const auto& own = later.key;
    const auto earlier = std::ranges::find_if(before, [&](const auto& entry) {
      const auto& other = entry.second.key;
      return other.name == own.name && !other.has_namesake && !own.has_namesake &&
             !(other.may_have_namesake && own.may_have_namesake);
    });
    if (earlier == before.end()) continue;
    auto node = before.extract(earlier);
    node.key() = key;
    before.insert(std::move(node));
  }
}

history::JobJudged judge(const JobBenchmarks& before, JobBenchmarks after) {
  history::JobEntry past;
  for (const auto& each : before.benchmarks)
    past.figures.push_back({{each.tool, each.name, each.unit, each.value.value_or(0)}});
  history::compare(after.benchmarks, {past});
  for (auto& each : after.benchmarks) each.runs.clear();
  return {.hardware = after.hardware.empty() ? before.hardware : after.hardware,
          .benchmarks = std::move(after.benchmarks)};
}

}  // namespace

int bench_command(Strings arguments) {
  Options options("bench",
                  "Compares the benchmarks of two result files, folders or runs. Exits with 1 on a "
                  "regression.",
                  {"compare before.json after.json", "compare 11 12"});
  std::string directory;
  std::string old_name;
  std::string new_name;
  bool fail_on_missing = false;
  bool json = false;
  std::string action;
  options.positional("ACTION", action, "compare", {"compare"});
  options.positional("OLD", old_name, "A file, a folder or a run's number");
  options.positional("NEW", new_name, "The same");
  add_directory_flag(options, directory);
  options.flag("--fail-on-missing", fail_on_missing, "Also if NEW lacks one of OLD");
  options.flag("--json", json, "The comparison as JSON");
  options.parse(std::move(arguments));
  if (action != "compare" || new_name.empty())
    throw InvalidInput("expected: heddle bench compare OLD NEW");

  const auto past = run::past_runs_in(directory);
  auto before = read_side(past, old_name);
  auto after = read_side(past, new_name);
  pair_changed_legs(before, after);
  pair_files_with_job(before, after, new_name);
  pair_files_with_job(after, before, old_name);
  for (const auto& [key, group] : before) after.try_emplace(key, JobBenchmarks{group.title});

  std::vector<std::pair<std::string, history::JobJudged>> judged;
  std::size_t compared = 0;
  bool fails = false;
  for (const auto& [key, group] : after) {
    const auto& earlier = before[key];
    if (!earlier.hardware.empty() && !group.hardware.empty() && earlier.hardware != group.hardware)
      throw InvalidInput(cat(group.title, " ran on ", printable(earlier.hardware), " and then on ",
                             printable(group.hardware), "; such figures cannot be compared"));
    const auto& benchmarks =
        judged.emplace_back(group.title, judge(earlier, group)).second.benchmarks;
    const auto missing = history::count_verdicts(benchmarks, "missing");
    compared += benchmarks.size() - missing - history::count_verdicts(benchmarks, "new");
    fails |=
        history::count_verdicts(benchmarks, "regression") > 0 || (fail_on_missing && missing > 0);
  }
  if (compared == 0)
    throw InvalidInput(
        cat(quote(old_name), " and ", quote(new_name), " have no benchmark in common"));

  if (json) {
    output::print(output::comparisons_as_json(judged));
  } else {
    const auto paint = output::Palette::for_descriptor(STDOUT_FILENO);
    for (const auto& [title, each] : judged)
      output::print(cat(title.empty() ? "" : paint(output::Tone::strong, title) + '\n',
                        output::describe_benchmarks(each, output::kEverything, "", paint)));
    output::print(
        "With one figure on each side, a regression is worse by over 5%, and for a time by over "
        "5 µs.\n");
  }
  return fails ? run::kExitFailure : run::kExitSuccess;
}

}  // namespace heddle::cli
