#include "job/supervisor/job_isolation.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <functional>

#include "gpu/devices/visibility.h"
#include "job/isolation/devices.h"
#include "job/isolation/driver_files.h"
#include "job/isolation/home_tools.h"
#include "job/isolation/isolation_unavailable.h"
#include "job/isolation/mps.h"
#include "job/isolation/sandbox.h"
#include "job/steps/steps_process.h"
#include "support/base/digest.h"
#include "support/os/credentials.h"
#include "support/os/files.h"
#include "support/os/sockets.h"

namespace heddle::job {
namespace {

/// The repository of a linked worktree; empty for any other folder. The tree's own `.git` file is
/// not believed, since an earlier job may have written it, unless the repository points back.
std::string repository_of_worktree(const std::string& tree) {
  if (tree.empty() || !is_file(tree + "/.git")) return {};
  const auto entry =
      real_path(resolve_path(tree, without_prefix(read_attribute(tree + "/.git"), "gitdir: ")));
  const bool points_back = real_path(resolve_path(entry, read_attribute(entry + "/gitdir"))) ==
                           real_path(tree + "/.git");
  return points_back && file_name(parent_path(entry)) == "worktrees" &&
                 !is_within(entry, real_path(tree))
             ? parent_path(parent_path(entry))
             : "";
}

}  // namespace

JobIsolation::JobIsolation(const protocol::JobSpec& spec, const Workspace& workspace,
                           JobLease& gpus, const file_transfer::FileClient* line, StepsRelay& relay,
                           JobLog& log)
    : spec_(spec),
      workspace_(workspace),
      gpus_(gpus),
      file_client_(line),
      relay_(relay),
      log_(log),
      containers_(spec, workspace, gpus, relay, log) {}

JobIsolation::~JobIsolation() {
  const bool was_never_entered = static_cast<bool>(channel_);
  channel_.close();
  if (steps_pid_ != 0 && (relay_.has_result() || was_never_entered))
    ::waitpid(steps_pid_, nullptr, 0);
  if (!store_server_.joinable()) return;
  ::shutdown(store_socket_.get(), SHUT_RDWR);
  store_server_.join();
}

void JobIsolation::choose_tool_cache(const std::string& kind) {
  if (spec_.isolation.untrusted) {
    tool_cache_ = workspace_.drafts() + "/tools";  // which goes with the job
    make_directories(tool_cache_);
    return;
  }
  make_directories(spec_.workspace.tool_cache, kPrivateFolder);
  tool_cache_ = cat(spec_.workspace.tool_cache, '/',
                    folder_name_for(file_name(kind.empty() ? "runner" : kind), kind));
  make_directories(tool_cache_);
}

bool JobIsolation::can_warm_up(const protocol::JobSpec& spec) {
  return spec.isolation.kind == protocol::kSandbox && spec.isolation.image.empty() &&
         !spec.isolation.untrusted && !spec.program.container &&
         spec.gpus.candidates.size() == spec.gpus.count;
}

void JobIsolation::warm_up() {
  choose_tool_cache(spec_.isolation.kind);
  start_process(true);
}

void JobIsolation::prepare() {
  // An option may hand on the variables that name the job's GPUs.
  auto foreseen = step_environment();
  foreseen.gpus.gpus = gpus_.reachable();
  foreseen.gpus.gpus.resize(std::min(foreseen.gpus.gpus.size(), spec_.gpus.count));
  const auto wanted = read_containers(spec_, foreseen);
  if (!gpus_.rule_out([&](const gpu::Gpu& gpu) { return obstacle(wanted, gpu); }))
    throw isolation::IsolationUnavailable(gpus_.refusal());
  containers_.obtain_images(wanted);
}

void JobIsolation::enter() {
  const auto wanted = read_containers(spec_, step_environment());
  in_container_ = wanted.job.has_value();
  const bool sandboxed = !in_container_ && spec_.isolation.kind == protocol::kSandbox;
  has_own_devices_ = sandboxed;
  if (spec_.isolation.untrusted) check_gpus_are_apart();
  for (const auto& gpu : gpus_.reachable()) {
    if (const auto reason = obstacle(wanted, gpu); !reason.empty())
      throw isolation::IsolationUnavailable(reason);
  }
  mention_mps();
  choose_tool_cache(wanted.job ? wanted.job->image : spec_.isolation.kind);

  if (spec_.isolation.untrusted && !in_container_) network_.emplace();

  auto surroundings = step_environment();
  surroundings.containers = containers_.start_services(wanted.services, in_container_);
  if (wanted.job) {
    start_container(*wanted.job, std::move(surroundings));
  } else {
    if (network_) containers_.connect_sandbox(network_->space());
    if (!channel_) start_process(sandboxed);
    connect_process(surroundings, sandboxed);
  }
  warn_of_gpu_variables();
}

protocol::StepEnvironment JobIsolation::step_environment() const {
  protocol::StepEnvironment step_environment;
  step_environment.workspace = inside(workspace_.path());
  step_environment.temp = inside(workspace_.temp());
  step_environment.scratch = in_container_ ? kScratchInside : workspace_.scratch();
  step_environment.tool_cache = in_container_ ? kToolsInside : tool_cache_;
  step_environment.confined = in_container_ || has_own_devices_;
  step_environment.gpus = grant();
  // An unconfined CUDA program has missing files made.
  step_environment.gpu_files = isolation::required_files(gpus_.reachable());
  if (!step_environment.confined) std::erase_if(step_environment.gpu_files, std::not_fn(exists));
  step_environment.gpu_span = gpus_.span();
  return step_environment;
}

std::string JobIsolation::inside(const std::string& path) const {
  if (!in_container_) return path;
  const auto& usual = path == workspace_.path() ? workspace_.usual_path() : path;
  return resolve_path(kRootInside, relative_path(usual, workspace_.root()));
}

Command JobIsolation::sandboxed() const {
  make_directories(workspace_.home());
  isolation::furnish_home(workspace_.home(), inherited_environment());
  auto devices = gpus_.reachable();
  // Slurm's indices count all the devices that it leaves open, so those all stay.
  for (auto& gpu : devices) {
    if (keeps_slurms_devices()) gpu.node.clear();
  }
  isolation::Sandbox sandbox{spec_.isolation.hidden,
                             {},
                             spec_.isolation.secret_files,
                             {},
                             workspace_.home(),
                             spec_.isolation.untrusted,
                             workspace_.sandbox_files(),
                             network_ ? isolation::SandboxNetwork::resolv_conf() : ""};
  isolation::attach_gpus(sandbox, devices);
  const auto mps = mps_folder();
  if (!mps.empty()) sandbox.mounts.push_back({mps, false});
  for (const auto& [name, folder] : spec_.local_repositories) {
    if (!folder.empty()) sandbox.mounts.push_back({folder, true});
  }
  sandbox.mounts.insert(sandbox.mounts.end(), spec_.isolation.mounts.begin(),
                        spec_.isolation.mounts.end());
  for (const auto& folder : {repository_of_worktree(spec_.workspace.bound), spec_.workspace.bound,
                             workspace_.root(), workspace_.scratch(), tool_cache_}) {
    if (!folder.empty()) sandbox.mounts.push_back({folder, false});
  }
  auto command = sandbox.command({isolation::kProgramInside, "steps"});
  // CUDA could find the daemon, and would then hang or fail for want of its shared memory.
  if (mps.empty()) command.environment.erase(isolation::kMpsVariable);
  // With only its own devices there, Slurm's indices would be wrong.
  if (spec_.gpus.allocated && !devices.empty() && !keeps_slurms_devices())
    gpu::forget_visibility(command.environment);
  return network_ ? network_->around(std::move(command)) : command;
}

void JobIsolation::start_process(bool confined) {
  auto channel = SocketPair::open();
  auto store = SocketPair::open();
  const Stdio stdio{channel.theirs.get(), store.theirs.get(), complaints_.fd()};
  const auto run_steps = [&] {
    const auto for_jobs = environment_for_jobs();
    for (const auto& [name, value] : inherited_environment()) {
      if (!for_jobs.contains(name)) ::unsetenv(name.c_str());
    }
    ::setenv("HEDDLE_JOB", spec_.token.c_str(), 1);
    return job::run_steps("", &spec_);
  };
  // A copy would share what a GPU's driver has mapped into this process.
  const bool may_copy = !confined && gpus_.reachable().empty();
  if (const auto copy = may_copy ? spawn_copy(run_steps, stdio) : std::nullopt) {
    steps_pid_ = *copy;
    steps_know_job_ = true;
  } else {
    auto command = confined ? sandboxed() : own_command("steps");
    if (!confined) command.environment = environment_for_jobs();
    command.directory = "/";
    command.environment["HEDDLE_JOB"] = spec_.token;
    steps_pid_ = spawn(command, stdio, Grouping::own_session);
  }
  serve_store(std::move(store.ours));
  channel_ = std::move(channel.ours);
}

void JobIsolation::connect_process(const protocol::StepEnvironment& step_environment,
                                   bool confined) {
  if (relay_.connect(std::move(channel_), spec_, step_environment, steps_know_job_)) return;
  const auto said = complaints_.content();
  if (confined && said.starts_with("bwrap"))
    throw isolation::IsolationUnavailable(
        isolation::diagnose_sandbox(said).message(spec_.isolation.untrusted));
  throw Error(cat(relay_.result().message, said.empty() ? "" : "; ", printable(trim(said))));
}

void JobIsolation::start_container(const ContainerSpec& container,
                                   protocol::StepEnvironment step_environment) {
  ::umask(S_IWGRP | S_IWOTH);  // the container's user must be able to read what is brought to it
  ::chmod(tool_cache_.c_str(), 0777);
  auto started = containers_.start_job(container, tool_cache_);
  has_own_devices_ = !started.sees_all_devices;
  step_environment.gpus = grant();
  step_environment.nodes = std::move(started.nodes);
  step_environment.environment = container.environment;
  step_environment.environment.try_emplace("HOME", protocol::kContainerHome);
  if (container.is_the_workflows) step_environment.shell = "sh";
  auto context = step_environment.containers.object();
  context.set("container", std::move(started.context));
  step_environment.containers = std::move(context);
  serve_store(std::move(started.store));
  if (!relay_.connect(std::move(started.channel), spec_, step_environment))
    throw Error(relay_.result().message);
}

void JobIsolation::serve_store(Fd socket) {
  if (!spec_.program.uses_actions()) return;
  store_socket_ = std::move(socket);
  const SignalsBlocked blocked;
  store_server_ = std::thread([this] {
    storage::serve_store(
        *storage::open_store(spec_.store,
                             file_client_ == nullptr ? nullptr : file_client_->artifacts()),
        store_socket_.get());
  });
}

int JobIsolation::run_action(protocol::RunContainer action) {
  if (!action.dockerfile.empty()) {
    const auto root = inside(workspace_.root());
    auto& file = action.dockerfile;
    if (is_within(file, inside(workspace_.path()))) {
      file = resolve_path(workspace_.path(), relative_path(file, inside(workspace_.path())));
    } else if (is_within(file, root)) {
      file = resolve_path(workspace_.root(), relative_path(file, root));
    }
    // The engine reads the folder with the user's rights.
    Strings allowed = {workspace_.root(), workspace_.path()};
    for (const auto& [name, folder] : spec_.local_repositories) {
      if (!folder.empty()) allowed.push_back(folder);
    }
    if (std::ranges::none_of(allowed, [&](const auto& folder) {
          return is_within(real_path(file), real_path(folder));
        }))
      throw Error(cat("the action's Dockerfile ", quote(file), " lies outside the job's folders"));
  }
  return containers_.run_action(action);
}

bool JobIsolation::leave(protocol::JobFinished& finished) {
  relay_.disconnect();
  bool clean = !relay_.has_survivors();
  // The steps' process has ended the job's others before it gave its result.
  if (!relay_.has_result()) {
    clean = end_descendants(kGraceSeconds, [](const ProcessInfo& child) {
              return !isolation::is_engine_daemon(child.pid);
            }).empty();
  }
  try {
    containers_.remove(finished.result == protocol::Result::failure);
    return clean || in_container_;
  } catch (const Error& error) {
    log_.annotate({"error", cat(error.what(), "; run \"heddle recover\""), "", ""});
    if (finished.result == protocol::Result::success) finished.result = protocol::Result::failure;
    if (finished.message.empty()) finished.message = error.what();
    return false;
  }
}

}  // namespace heddle::job
