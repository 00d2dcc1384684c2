#include "cli/cli.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "cli/commands.h"
#include "cli/commands/flags.h"
#include "cli/gpu_test/kernel_command.h"
#include "cli/manual.h"
#include "cli/options/options.h"
#include "hosts/file_transfer/file_server.h"
#include "hosts/remote/remote_agent.h"
#include "hosts/remote/remote_proxy.h"
#include "hosts/rented/instance_supervisor.h"
#include "job/isolation/container_record.h"
#include "job/isolation/devices.h"
#include "job/isolation/network_namespace.h"
#include "job/steps/steps_process.h"
#include "job/supervisor/job_supervisor.h"
#include "output/terminal/terminal.h"
#include "run/recovery/recover.h"
#include "run/setup/exit_code.h"
#include "run/setup/invalid_files.h"
#include "server/queue/task_process.h"
#include "support/os/fd.h"
#include "workflow/model/events.h"

namespace heddle::cli {
namespace {

/// Other users can read a command line in /proc, so the values of `-s` do not stay in ours.
void erase_secrets(std::span<char*> argv) {
  bool follows_flag = false;
  for (char* argument : argv) {
    const std::string_view text = argument;
    const auto attached = text.starts_with("--secret=") ? text.find('=') + 1 : 0;
    const auto equals = text.find('=', attached);
    const bool is_secret = follows_flag || attached > 0 || text.starts_with("-s");
    follows_flag = text == "-s" || text == "--secret";
    if (is_secret && equals != std::string_view::npos)
      std::memset(argument + equals + 1, '*', text.size() - equals - 1);
  }
}

/// The commands by which heddle starts itself.
int run_internal_command(const std::string& command, const Strings& arguments) {
  ::prctl(PR_SET_NAME, "heddle");  // it was started as /proc/self/exe, or through a loader
  if (command == "job-supervisor") return job::run_job_supervisor(STDIN_FILENO);
  if (command == "remote-proxy") return hosts::run_remote_proxy(STDIN_FILENO);
  if (command == "file-server") return file_transfer::serve_file_request(STDIN_FILENO);
  if (command == "remote-agent")
    return hosts::run_remote_agent(arguments.empty() ? "" : arguments[0]);
  if (command == "remote-worker")
    return hosts::run_remote_worker(STDIN_FILENO, STDOUT_FILENO, job::run_job);
  if (command == "instance-supervisor") return hosts::run_instance_supervisor(STDIN_FILENO);
  if (command == "recovery") return run::run_recovery_process(STDIN_FILENO);
  if (command == "task-process") return server::run_task_process();
  if (command == "steps") return job::run_steps(arguments.empty() ? "" : arguments[0]);
  if (command == "network") return isolation::serve_network_role(arguments);
  if (command == "devices") {
    isolation::check_devices(arguments);
  } else {
    isolation::reclaim_files(arguments);
  }
  return run::kExitSuccess;
}

int dispatch(Strings arguments) {
  const auto command = arguments.empty() ? "--help" : arguments[0];
  if (command == "--help" || command == "-h") {
    output::print(overview());
    return run::kExitSuccess;
  }
  if (command == "--version") {
    output::print("heddle " HEDDLE_VERSION "\n");
    return run::kExitSuccess;
  }
  if (command.starts_with('-') || workflow::find_event_kind(command) != nullptr)
    return run_or_plan(std::move(arguments), false);

  arguments.erase(arguments.begin());
  if (command == "gpu-kernel") return gpu_test::run_kernel_command(arguments);
  if (among(command,
            "job-supervisor steps reclaim remote-proxy file-server remote-agent remote-worker "
            "instance-supervisor recovery task-process network "
            "devices"))
    return run_internal_command(command, arguments);
  return find_subcommand(command).carry_out(std::move(arguments));
}

}  // namespace

int run_program(std::span<char*> argv) {
  try {
    reserve_standard_descriptors();
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    static_cast<void>(
        std::signal(SIGCHLD, SIG_DFL));  // an inherited SIG_IGN would discard exit codes
    Strings arguments(argv.begin() + (argv.empty() ? 0 : 1), argv.end());
    erase_secrets(argv);
    const int code = dispatch(std::move(arguments));
    const auto failure = output::output_failure();
    if (failure.empty()) return code;
    output::print_error(cat("heddle: cannot write the output: ", failure, '\n'));
    return code == run::kExitSuccess ? run::kExitFailure : code;
  } catch (const HelpWanted& wanted) {
    output::print(help_text(*wanted.description));
    return run::kExitSuccess;
  } catch (const run::InvalidFiles& error) {
    output::print_error(cat(error.what(), "heddle: nothing ran\n"));
    return run::kExitInvalid;
  } catch (const std::exception& error) {
    output::print_error(cat("heddle: ", error.what(), '\n'));
    return dynamic_cast<const InvalidInput*>(&error) == nullptr ? run::kExitFailure
                                                                : run::kExitInvalid;
  }
}

}  // namespace heddle::cli
