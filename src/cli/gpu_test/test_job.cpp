#include "cli/gpu_test/test_job.h"

#include <fcntl.h>
#include <sys/file.h>

#include <csignal>

#include "gpu/lease/claim.h"
#include "gpu/lease/missing_memory.h"
#include "history/index.h"
#include "history/job_failure.h"
#include "history/journal.h"
#include "job/isolation/sandbox/sandbox.h"
#include "output/terminal/terminal.h"
#include "run/coordinator/cancel_signals.h"
#include "run/setup/exit_code.h"
#include "run/setup/run_choice.h"
#include "support/base/error.h"
#include "support/os/files.h"
#include "support/os/machine.h"
#include "workflow/expr/json.h"

namespace heddle::gpu_test {
namespace {

constexpr int kJournalPollMilliseconds = 100;
constexpr const char* kLabel = "heddle-gpu-test";
constexpr const char* kWorkflowFolder = "/.github/workflows";

Fd lock_project(const std::string& folder) {
  make_directories(folder + kWorkflowFolder, kPrivateFolder);
  auto lock = open_file(folder, O_RDONLY | O_DIRECTORY);
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    output::print_error("heddle: waiting for your other \"heddle doctor --gpu-test\" to end\n");
    ::flock(lock.get(), LOCK_EX);
  }
  return lock;
}

/// JSON is YAML, and quotes whatever a path may hold.
std::string workflow_for(const gpu::Gpu& gpu, TrialIsolation isolation,
                         const TestJobs::Container& container) {
  expr::Object variables = {
      {"PROGRAM", isolation == TrialIsolation::host ? own_program() : "/bin/heddle"}};
  if (isolation == TrialIsolation::sandbox) variables.set("PROGRAM", isolation::kProgramInside);
  if (!container.library_folders.empty())
    variables.set("LD_LIBRARY_PATH", join(container.library_folders, ":"));
  auto script = cat("\"$PROGRAM\" gpu-kernel ", gpu.vendor, " compute");
  if (isolation != TrialIsolation::host)
    script += cat("\n\"$PROGRAM\" gpu-kernel ", gpu.vendor, " reach");
  const expr::Object step = {{"name", "Compute"}, {"shell", "sh"}, {"run", script}};
  expr::Object job = {{"runs-on", kLabel},
                      {"timeout-minutes", 2},
                      {"env", std::move(variables)},
                      {"steps", expr::Array{step}}};
  if (isolation == TrialIsolation::container) job.set("container", container.image);
  return expr::to_pretty_json(
      expr::Object{{"on", "push"}, {"jobs", expr::Object{{"gpu-test", std::move(job)}}}});
}

Strings warnings_in(std::string_view log) {
  constexpr std::string_view kWarning = "##[warning]";
  Strings warnings;
  for (const auto& line : words(log, "\n")) {
    if (line.starts_with(kWarning)) warnings.push_back(printable(line.substr(kWarning.size())));
  }
  return warnings;
}

/// Prints why the job of the project's next run waits. The run's journal records each wait before
/// the job's steps, and the job's output mentions the wait for memory after them.
class WaitReporter {
 public:
  WaitReporter(history::PastRuns runs, const gpu::Gpu& gpu)
      : runs_(std::move(runs)),
        earlier_(latest()),
        memory_wait_(cat(lease::kMemoryWait, printable(gpu.id))) {}

  /// Returns the number of the run that has begun since this object was made, or 0.
  [[nodiscard]] int new_run() const { return latest() == earlier_ ? 0 : latest(); }

  void print_new_waits(std::string_view printed) {
    if (!memory_wait_.empty() && contains(printed, memory_wait_))
      output::print_error(cat("heddle: ", std::exchange(memory_wait_, ""), '\n'));
    try {
      if (!journal_ && new_run() != 0) journal_.emplace(runs_.folder_of(new_run()));
      if (!journal_) return;
      while (const auto record = journal_->next()) {
        const auto* wait = std::get_if<protocol::JobWaiting>(&record->fact);
        if (wait == nullptr) continue;
        // The hint names a flag that `doctor` does not have.
        const auto reason = replace_all(wait->reason, lease::kShareGpuHint, "");
        output::print_error(cat("heddle: ", printable(reason), '\n'));
      }
    } catch (const Error&) {
      return;  // The run has made its folder and has yet to make its journal.
    }
  }

 private:
  [[nodiscard]] int latest() const {
    const auto numbers = history::list_runs(runs_.folder);
    return numbers.empty() ? 0 : numbers.front();
  }

  history::PastRuns runs_;
  int earlier_;
  /// This text is empty once it has been printed.
  std::string memory_wait_;
  std::optional<history::JournalReader> journal_;
};

}  // namespace

TestJobs::TestJobs(const config::MachineSettings& settings, const std::string& config_file)
    : folder_(cache_directory() + "/gpu-test"),
      lock_(lock_project(folder_)),
      signals_(run::cancelling_signals()) {
  if (!config_file.empty())
    common_flags_ = {"--config", resolve_typed_path(current_directory(), config_file)};
  // The job needs no secret, so the commands that would fetch them must not run.
  for (const auto& [name, source] : settings.secrets)
    common_flags_.insert(common_flags_.end(), {"--secret", name + '='});
}

Observed TestJobs::run(const gpu::Gpu& gpu, TrialIsolation isolation,
                       const Container& container) const {
  if (signals_.take() != 0) throw Interrupted();
  write_file(cat(folder_, kWorkflowFolder, "/gpu-test.yml"),
             workflow_for(gpu, isolation, container));
  auto command = own_command("run");
  command.directory = folder_;
  auto& argv = command.argv;
  argv.insert(argv.end(), {"--gpu", gpu.id, "--isolation",
                           isolation == TrialIsolation::host ? "none" : "sandbox"});
  argv.insert(argv.end(), common_flags_.begin(), common_flags_.end());
  for (const auto& folder : container.library_folders)
    argv.insert(argv.end(), {"--mount", folder + ":ro"});

  const auto runs = run::past_runs_in(folder_);
  WaitReporter waits(runs, gpu);
  const auto printed = follow(command, [&](std::string_view text) { waits.print_new_waits(text); });
  Observed observed;
  const int run = waits.new_run();
  if (run == 0) {
    observed.job_failure = printable(trim(printed));
    return observed;
  }
  for (const auto& [number, job] : runs.load(run).jobs) {
    // The console's summary repeats some of a failed step's lines, so it is not read.
    if (const auto path = cat(runs.folder_of(run), "/job-", number, ".log"); is_file(path)) {
      const auto log = read_file(path, 64 * kMebibyte);
      observed.transcript = Transcript::read(log);
      observed.warnings = warnings_in(log);
    }
    if (job.status() != history::Status::success) {
      const auto reason = history::failure_reason(job);
      observed.job_failure =
          reason.empty() ? std::string(name_of(job.status())) : printable(reason);
    }
    for (const auto& each : job.quarantined) {
      if (each.used_by_job) observed.quarantine = printable(each.reason);
    }
  }
  return observed;
}

std::string TestJobs::follow(const Command& command,
                             const std::function<void(std::string_view)>& on_poll) const {
  auto output = Pipe::open();
  const pid_t child =
      spawn(command, {-1, output.writer.get(), output.writer.get()}, Grouping::inherit);
  output.writer.close();
  std::string printed;
  bool is_interrupted = false;
  while (true) {
    wait_for_input({output.reader.get(), signals_.fd()}, kJournalPollMilliseconds);
    on_poll(printed);
    if (is_readable(signals_.fd())) is_interrupted = true;
    // A terminal's signal has reached the run already. Its pid stays taken until it is reaped.
    while (const int signal = signals_.take_personal()) ::kill(child, signal);
    if (!is_readable(output.reader.get())) continue;
    const auto more = read_some(output.reader.get());
    if (more.empty()) break;
    printed += more;
  }
  if (wait_for_exit(child) == run::kExitCancelled || is_interrupted) throw Interrupted();
  return printed;
}

}  // namespace heddle::gpu_test
