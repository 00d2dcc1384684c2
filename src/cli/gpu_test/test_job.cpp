#include "cli/gpu_test/test_job.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <csignal>

#include "job/isolation/sandbox.h"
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
std::string workflow_for(const gpu::Gpu& gpu, Place place, const TestJobs::Container& container) {
  expr::Object variables = {{"PROGRAM", place == Place::host ? own_program() : "/bin/heddle"}};
  if (place == Place::sandbox) variables.set("PROGRAM", isolation::kProgramInside);
  if (!container.library_folders.empty())
    variables.set("LD_LIBRARY_PATH", join(container.library_folders, ":"));
  auto script = cat("\"$PROGRAM\" gpu-kernel ", gpu.vendor, " compute");
  if (place != Place::host) script += cat("\n\"$PROGRAM\" gpu-kernel ", gpu.vendor, " reach");
  const expr::Object step = {{"name", "Compute"}, {"shell", "sh"}, {"run", script}};
  expr::Object job = {{"runs-on", kLabel},
                      {"timeout-minutes", 2},
                      {"env", std::move(variables)},
                      {"steps", expr::Array{step}}};
  if (place == Place::container) job.set("container", container.image);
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

std::string why_it_failed(const history::JobRow& job) {
  if (job.status() == history::Status::success) return {};
  for (const auto& step : job.steps) {
    if (step.finished && !step.finished->message.empty()) return step.finished->message;
  }
  if (!job.finished.message.empty()) return job.finished.message;
  return job.concluded && !job.concluded->reason.empty() ? job.concluded->reason
                                                         : std::string(name_of(job.status()));
}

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

Observed TestJobs::run(const gpu::Gpu& gpu, Place place, const Container& container) const {
  if (signals_.take() != 0) throw Interrupted();
  write_file(cat(folder_, kWorkflowFolder, "/gpu-test.yml"), workflow_for(gpu, place, container));
  auto command = own_command("run");
  command.directory = folder_;
  auto& argv = command.argv;
  argv.insert(argv.end(),
              {"--gpu", gpu.id, "--isolation", place == Place::host ? "none" : "sandbox"});
  argv.insert(argv.end(), common_flags_.begin(), common_flags_.end());
  for (const auto& folder : container.library_folders)
    argv.insert(argv.end(), {"--mount", folder + ":ro"});

  const auto runs = run::past_runs_in(folder_);
  const auto latest = [&] { return read_attribute(runs.folder + "/latest"); };
  const auto before = latest();
  const auto printed = follow(command);
  Observed observed;
  if (latest() == before) {
    observed.job_failure = printable(trim(printed));
    return observed;
  }
  const int run = runs.find("");
  for (const auto& [number, job] : runs.load(run).jobs) {
    // The console's summary repeats some of a failed step's lines, so it is not read.
    if (const auto path = cat(runs.folder_of(run), "/job-", number, ".log"); is_file(path)) {
      const auto log = read_file(path, 64 * kMebibyte);
      observed.transcript = Transcript::read(log);
      observed.warnings = warnings_in(log);
    }
    observed.job_failure = printable(why_it_failed(job));
    for (const auto& each : job.quarantined) {
      if (each.used_by_job) observed.quarantine = printable(each.reason);
    }
  }
  return observed;
}

std::string TestJobs::follow(const Command& command) const {
  auto output = Pipe::open();
  const pid_t child =
      spawn(command, {-1, output.writer.get(), output.writer.get()}, Grouping::inherit);
  output.writer.close();
  std::string printed;
  bool is_interrupted = false;
  for (std::size_t shown = 0;;) {
    wait_for_input({output.reader.get(), signals_.fd()}, -1);
    if (is_readable(signals_.fd())) is_interrupted = true;
    // A terminal's signal has reached the run already. Its pid stays taken until it is reaped.
    while (const int signal = signals_.take_personal()) ::kill(child, signal);
    if (!is_readable(output.reader.get())) continue;
    const auto more = read_some(output.reader.get());
    if (more.empty()) break;
    printed += more;
    for (auto end = printed.find('\n', shown); end != kNotFound; end = printed.find('\n', shown)) {
      const auto line = printed.substr(shown, end - shown);
      shown = end + 1;
      if (const auto at = line.find("waiting for "); at != kNotFound)
        output::print_error(
            cat("heddle: ", line.substr(at, line.find(" (--share-gpu") - at), '\n'));
    }
  }
  if (wait_for_exit(child) == run::kExitCancelled || is_interrupted) throw Interrupted();
  return printed;
}

}  // namespace heddle::gpu_test
