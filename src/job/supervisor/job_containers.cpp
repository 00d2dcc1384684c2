#include "job/supervisor/job_containers.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "job/isolation/container_options.h"
#include "job/isolation/injected_programs.h"
#include "job/isolation/untrusted_options.h"
#include "job/log/stopped.h"
#include "support/base/error.h"
#include "support/os/files.h"
#include "support/os/sockets.h"

namespace heddle::job {
namespace {

using isolation::volume;

/// A port is published to this machine alone, unless it names an address.
std::string on_loopback(const std::string& port) {
  const auto colons = std::ranges::count(port, ':');
  return colons > 1 ? port : cat("127.0.0.1:", colons == 0 ? ":" : "", port);
}

/// Whether the engine's client would itself act on a variable of this name.
bool steers_the_client(const std::string& name) {
  return inherited_environment().contains(name) ||
         std::ranges::any_of(words("LD_ GO DOCKER CONTAINER _CONTAINERS PODMAN BUILDAH REGISTRY "
                                   "STORAGE XDG_ SSL_ SSH_ TMP"),
                             [&](const std::string& prefix) { return name.starts_with(prefix); });
}

bool has_actions(const workflow::Node& steps) {
  return std::ranges::any_of(
      steps.items, [](const workflow::Node& step) { return static_cast<bool>(step["uses"]); });
}

}  // namespace

const isolation::Engine& JobContainers::engine() {
  if (engine_) return *engine_;
  return engine_.emplace(isolation::Engine::choose(
      spec_.isolation.engine, relay_.runner(),
      [&](const isolation::Engine& each) { return !prefers_gpus_ || can_give_gpus(each); }));
}

isolation::ContainerRecord& JobContainers::record() {
  if (record_) return *record_;
  return record_.emplace(spec_.isolation.records,
                         isolation::ContainerResources{isolation::kContainerRecordFormat,
                                                       engine().name(), spec_.token});
}

StringMap JobContainers::client_variables() {
  return spec_.isolation.untrusted
             ? engine().without_logins(workspace_.private_scratch() + "/no-login")
             : StringMap();
}

std::string JobContainers::next_name() {
  return cat("heddle-", spec_.token.substr(0, 12), '-', ++launches_);
}

isolation::TrustedOptions JobContainers::admit_options(const ContainerSpec& container) const {
  Strings given;
  for (const auto& each : container.volumes) given.insert(given.end(), {"--volume", each});
  for (const auto& port : container.ports) given.push_back("--publish=" + on_loopback(port));
  for (auto& word : isolation::split_options(container.options)) given.push_back(std::move(word));
  if (!spec_.isolation.untrusted) {
    return isolation::admit_trusted_options(given, {spec_.isolation.allowed_container_options,
                                                    narrows_gpus(), !gpus_.reachable().empty()});
  }
  auto harmless = isolation::admit_options(given);
  return {std::move(harmless.options), {}, {}, std::move(harmless.notes)};
}

JobContainers::Launch JobContainers::prepare(const ContainerSpec& container, Role role,
                                             const std::string& image) {
  auto admitted = admit_options(container);
  for (auto& note : admitted.notes) log_.warn(std::move(note));
  // An action ends within the span of `gpu-steps`, so it needs only the GPUs that the job has got.
  auto access =
      gpu_access(container, role, role == Role::action ? gpus_.grant().gpus : gpus_.reachable());
  if (isolation::wants_gpus(admitted.options, access))
    access.nvidia_option = insist_on_gpus(access.gpus, role, image, admitted.options);
  auto options = isolation::narrow_options(admitted.options, access, engine());
  Launch launch{next_name(), {"run"}, {}, options.sees_all_devices, options.has_own_network};
  if (options.has_gpus) {
    launch.gpus = access.gpus;
    if (access.gpus[0].vendor == protocol::kNvidia) settle_mps(launch, role);
  }
  add_requested_files(launch, admitted);
  launch.add(engine().without_proxy_logins(std::move(options.arguments)));
  // After the options, so that those cannot take them back.
  launch.add({"--name", launch.name, "--label", record().resources.label(), "--security-opt",
              "label=disable"});
  if (spec_.isolation.untrusted) restrict(launch);
  return launch;
}

void JobContainers::join_job_network(Launch& launch, const std::string& alias) {
  if (spec_.isolation.untrusted) {
    isolate_network(launch, alias);
  } else if (record().resources.has_network && !launch.has_own_network) {
    launch.add({"--network", record().resources.network()});
    if (!alias.empty()) launch.add({"--network-alias", alias});
  }
}

// Values can be secrets, so none goes on the command line. An untrusted job has no secrets, and
// must not choose variables of the engine's client.
void JobContainers::pass_environment(Launch& launch, const StringMap& environment) {
  std::string lines;
  for (const auto& [name, value] : environment) {
    if (name.find_first_of(" \t\n=#") != std::string::npos || name == "NVIDIA_VISIBLE_DEVICES")
      continue;
    if (value.find_first_of("\r\n") == std::string::npos && value.size() < 60'000) {
      lines += cat(name, '=', value, '\n');
    } else if (spec_.isolation.untrusted) {
      launch.add({cat("--env=", name, '=', value)});
    } else if (steers_the_client(name)) {
      log_.warn(cat("the variable ", quote(name),
                    " has several lines, and cannot be passed to a container"));
    } else {
      launch.variables[name] = value;
      launch.add({"--env", name});
    }
  }
  const auto file = cat(workspace_.private_scratch(), '/', launch.name, ".env");
  write_file(file, lines);
  launch.add({"--env-file", file});
}

void JobContainers::share_folders(const std::string& image, const std::string& tool_cache) {
  workspace_.open_to_all();
  auto& resources = record().resources;
  if (resources.image.empty()) {
    resources.image = image;
    resources.own_folder = spec_.workspace.bound;
    resources.shared_folders = {workspace_.root(), workspace_.scratch()};
  }
  if (!tool_cache.empty()) resources.shared_folders.push_back(tool_cache);
  record().save();
}

void JobContainers::mount_folders(Launch& launch, const ContainerSpec& container,
                                  const std::string& tool_cache) const {
  add_mounts(launch);
  for (const auto& [name, folder] : spec_.local_repositories)
    if (!folder.empty()) add_volume(launch, folder, folder, true);
  // setup-python gets other versions through these, which need no library.
  for (const auto& name : container.image.empty() ? words("uv micromamba") : Strings()) {
    if (const auto path = find_program(name, get_variable("PATH")); !path.empty())
      launch.add(volume(real_path(path), "/usr/local/bin/" + name, true));
  }
  launch.add(volume(workspace_.root(), kRootInside));
  if (!spec_.workspace.bound.empty())
    add_volume(
        launch, workspace_.path(),
        resolve_path(kRootInside, relative_path(workspace_.usual_path(), workspace_.root())));
  launch.add(volume(workspace_.home(), protocol::kContainerHome));
  launch.add(volume(workspace_.scratch(), kScratchInside));
  launch.add(volume(tool_cache, kToolsInside));
}

JobContainers::Started JobContainers::start_job(const ContainerSpec& container,
                                                const std::string& tool_cache) {
  const auto image = image_of(container);
  share_folders(image, tool_cache);
  // The workspace is not the container's user's, which git would otherwise refuse.
  write_file(workspace_.home() + "/.gitconfig", "[safe]\n\tdirectory = *\n");
  ::chmod((workspace_.home() + "/.gitconfig").c_str(), 0666);
  auto launch = prepare(container, Role::job, image);
  join_job_network(launch, "");
  if (container.image.empty() && engine().is_rootless_podman())
    launch.add({cat("--userns=keep-id:uid=", kRunnerUser, ",gid=", kRunnerUser)});
  mount_folders(launch, container, tool_cache);
  const auto node = has_actions(spec_.program.steps) ? isolation::pack_node(relay_.runner())
                                                     : isolation::InjectedPrograms();
  const auto program = isolation::pack_own_program();
  launch.add(node.volumes);
  launch.add(program.volumes);
  launch.add({"--detach", "--rm", "--workdir", "/", "--entrypoint", program.commands[0][0], image});
  launch.add({program.commands[0].begin() + 1, program.commands[0].end()});
  launch.add({"steps", cat(kScratchInside, "/socket")});

  const auto socket = workspace_.scratch() + "/socket";
  const Fd listener = listen_at(socket);
  ::chmod(socket.c_str(), 0666);
  const auto id =
      words(engine().must("start the job's container", launch.arguments, launch.variables), "\n")
          .back();
  job_network_owner_ = launch.network_owner;
  Started started{
      accept_from(listener, launch.name), accept_from(listener, launch.name),
      expr::Object{{"id", id},
                   {"network", record().resources.has_network ? record().resources.network() : ""}},
      node.commands, launch.sees_all_devices};
  ::unlink(socket.c_str());
  return started;
}

Fd JobContainers::accept_from(const Fd& listener, const std::string& container) {
  constexpr double kLookSeconds = 2;
  for (Instant look_at = now() + kLookSeconds; !relay_.wait(listener.get(), look_at);) {
    if (now() < look_at) continue;
    if (engine().attempt({"inspect", "--format", "{{.State.Running}}", container}).out != "true\n")
      throw Error(
          "the job's container ended before its first step; is its image for this processor?");
    look_at = now() + kLookSeconds;
  }
  return accept_one(listener);
}

int JobContainers::run_action(const protocol::RunContainer& action) {
  const auto image = action_image(action);
  share_folders(image, "");
  ContainerSpec container;
  if (action_wants_gpus(image, action.environment)) container.options = "--gpus=all";
  auto launch = prepare(container, Role::action, image);
  join_steps_network(launch, action.environment);
  add_mounts(launch);
  if (spec_.isolation.untrusted) {
    mount_through_links(launch);
  } else {
    add_volume(launch, workspace_.path(), protocol::kActionWorkspace);
    launch.add(volume(workspace_.temp(), protocol::kActionTemp));
    launch.add(volume(workspace_.home(), protocol::kContainerHome));
  }
  launch.add(volume(workspace_.scratch(), protocol::kActionScratch));
  pass_environment(launch, with_gpu_variables(action.environment, launch, Role::action));
  if (!action.entrypoint.empty()) launch.add({"--entrypoint", action.entrypoint});
  launch.add({"--rm", "--workdir", std::string(protocol::kActionWorkspace), image});
  launch.add(action.arguments);
  const auto exit = relay_.run_aloud(engine().command(launch.arguments, launch.variables));
  if (!exit.stopped) return exit.code;
  // Ending the client does not end the container.
  static_cast<void>(capture(engine().command({"kill", launch.name})));
  throw Stopped();
}

void JobContainers::remove(bool show_service_logs) {
  if (!record_) return;
  for (const auto& service : show_service_logs ? services_ : std::vector<Service>())
    show_log(service);
  log_.flush();
  forwarders_.clear();
  record_->settle();
}

}  // namespace heddle::job
