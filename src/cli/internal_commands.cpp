#include "cli/internal_commands.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <array>

#include "cli/gpu_test/kernel_command.h"
#include "hosts/file_transfer/file_server.h"
#include "hosts/remote/remote_agent.h"
#include "hosts/remote/remote_proxy.h"
#include "hosts/rented/instance_supervisor.h"
#include "job/isolation/container/container_record.h"
#include "job/isolation/gpus/devices.h"
#include "job/isolation/network/network_namespace.h"
#include "job/steps/steps_process.h"
#include "job/supervisor/job_supervisor.h"
#include "run/recovery/recover.h"
#include "run/setup/exit_code.h"
#include "server/task_process/task_process.h"

namespace heddle::cli {
namespace {

struct InternalCommand {
  std::string_view name;
  int (*run)(const Strings& arguments);
};

/// Adapts a process that gets its request through the socket that is its standard input.
template <auto Function>
int on_standard_input(const Strings& /*arguments*/) {
  return Function(STDIN_FILENO);
}

std::string first_of(const Strings& arguments) {
  return arguments.empty() ? "" : arguments[0];
}

/// Adapts a function that reports a failure by throwing.
template <auto Function>
int without_exit_code(const Strings& arguments) {
  Function(arguments);
  return run::kExitSuccess;
}

constexpr auto kInternalCommands = std::to_array<InternalCommand>({
    {"job-supervisor", on_standard_input<job::run_job_supervisor>},
    {"steps", [](const Strings& arguments) { return job::run_steps(first_of(arguments)); }},
    {"network", isolation::serve_network_role},
    {"devices", without_exit_code<isolation::check_devices>},
    {"reclaim", without_exit_code<isolation::reclaim_files>},
    {"remote-proxy", on_standard_input<hosts::run_remote_proxy>},
    {"remote-agent",
     [](const Strings& arguments) { return hosts::run_remote_agent(first_of(arguments)); }},
    {"remote-worker",
     [](const Strings&) {
       return hosts::run_remote_worker(STDIN_FILENO, STDOUT_FILENO, job::run_job);
     }},
    {"file-server", on_standard_input<file_transfer::serve_file_request>},
    {"instance-supervisor", on_standard_input<hosts::run_instance_supervisor>},
    {"recovery", on_standard_input<run::run_recovery_process>},
    {"task-process", [](const Strings&) { return server::run_task_process(); }},
    {"gpu-kernel", gpu_test::run_kernel_command},
});

}  // namespace

std::optional<int> run_internal_command(std::string_view name, const Strings& arguments) {
  for (const auto& command : kInternalCommands) {
    if (command.name != name) continue;
    // The process was started as /proc/self/exe or through a loader, and would have that name.
    ::prctl(PR_SET_NAME, "heddle");
    return command.run(arguments);
  }
  return std::nullopt;
}

}  // namespace heddle::cli
