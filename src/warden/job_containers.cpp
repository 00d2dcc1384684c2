#include "warden/job_containers.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/credentials.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "base/sockets.h"
#include "isolation/container_options.h"
#include "isolation/luggage.h"
#include "isolation/shipped_files.h"
#include "isolation/untrusted_options.h"
#include "worker/stopped.h"

namespace heddle::warden {
namespace {

using isolation::volume;

/// The runner image's user, where that is not the host's.
constexpr uid_t kRunnerUser = 1001;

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

/// Inside another container, as on many rented machines, crun may not set up a build's cgroup.
Strings with_workable_isolation(const isolation::Engine& engine, Strings arguments) {
  if (engine.is_podman() && ::prctl(PR_CAPBSET_READ, CAP_SYS_RESOURCE) == 0)
    arguments.insert(arguments.begin(), "--isolation=chroot");
  return arguments;
}

/// podman hands this machine's proxies to every container and build, unless it is told not to.
Strings without_proxy_logins(const isolation::Engine& engine, Strings arguments) {
  const auto has_login = [](const auto& variable) {
    return ascii_lower(variable.first).ends_with("_proxy") &&
           looks_like_credential(variable.first, variable.second);
  };
  if (engine.is_podman() && std::ranges::any_of(inherited_environment(), has_login))
    arguments.insert(arguments.begin(), "--http-proxy=false");
  return arguments;
}

bool has_actions(const workflow::Node& steps) {
  return std::ranges::any_of(
      steps.items, [](const workflow::Node& step) { return static_cast<bool>(step["uses"]); });
}

}  // namespace

const isolation::Engine& JobContainers::engine() {
  return engine_
             ? *engine_
             : engine_.emplace(isolation::Engine::find(spec_.isolation.engine, relay_.runner()));
}

isolation::ContainerRecord& JobContainers::record() {
  if (record_) return *record_;
  return record_.emplace(
      spec_.isolation.records,
      isolation::Belongings{isolation::kContainerRecordFormat, engine().name(), spec_.token});
}

StringMap JobContainers::client_variables() {
  return spec_.isolation.untrusted
             ? engine().without_logins(workspace_.private_scratch() + "/no-login")
             : StringMap();
}

std::string JobContainers::obtain(const std::string& image, const isolation::Engine::Login& login) {
  auto used = isolation::substitute_image(image, spec_.isolation.images);
  if (used != image) log_.line(cat("Using the image ", used, " for ", image));
  if (auto known = engine().find_image(used); !known.empty()) return known;
  // The owner's settings chose any other.
  const bool is_the_workflows = used == image && image != spec_.isolation.runner_base;
  if (is_the_workflows && spec_.isolation.untrusted) isolation::check_registry(image);
  log_.line("Pulling " + used);
  // A login is for the registry that the workflow names.
  return engine().pull(used, used == image ? login : isolation::Engine::Login(),
                       workspace_.private_scratch() + "/login",
                       is_the_workflows ? client_variables() : StringMap());
}

std::string JobContainers::build(const std::string& name, const std::string& identity,
                                 const Strings& arguments, const StringMap& variables) {
  auto image = cat("localhost/heddle-", name, ':', to_hex(sha256(identity)).substr(0, 16));
  if (engine().has_image(image)) return image;
  log_.line("Building " + image);
  Strings all = {"build", "--force-rm", "--tag", image};
  all.insert(all.end(), arguments.begin(), arguments.end());
  auto command = engine().command(std::move(all), variables);
  // The runner image is built from heddle's own file.
  if (spec_.isolation.untrusted && name != "runner")
    command = build_in_own_network(std::move(command));
  const auto exit = relay_.run_aloud(command);
  if (exit.stopped) throw worker::Stopped();
  if (exit.code != 0)
    throw Error(cat(engine().name(), " cannot build the ", name, " image; the log says why"));
  return image;
}

std::string JobContainers::runner_image() {
  const auto base = obtain(spec_.isolation.runner_base, {});
  // Under Docker the user keeps their number, and so owns the files; podman maps it instead.
  const auto user = engine().is_podman() || ::geteuid() == 0 ? kRunnerUser : ::geteuid();
  const auto folder = workspace_.private_scratch() + "/runner";
  make_directories(folder);
  write_file(folder + "/Containerfile", isolation::runner_containerfile());
  const auto base_id =
      engine().must("inspect the base image", {"image", "inspect", "--format", "{{.Id}}", base});
  return build("runner", cat(isolation::runner_containerfile(), base_id, user),
               with_workable_isolation(engine(), {"--build-arg", "BASE=" + base, "--build-arg",
                                                  cat("RUNNER_UID=", user), "--file",
                                                  folder + "/Containerfile", folder}));
}

std::string JobContainers::build_action(const std::string& dockerfile) {
  if (spec_.isolation.untrusted) return build_untrusted(dockerfile);
  // podman would otherwise take any image whose name ends so, which a fork may have pulled.
  if (engine().is_podman()) {
    for (const auto& base : isolation::short_base_images(read_file(dockerfile, kMebibyte))) {
      if (engine().find_image(base).empty()) static_cast<void>(engine().pull(base, {}, ""));
    }
  }
  const auto context = parent_path(dockerfile);
  return build("action", cat(file_name(dockerfile), sha256_of_tree(context)),
               with_workable_isolation(
                   engine(), without_proxy_logins(engine(), {"--file", dockerfile, context})));
}

std::string JobContainers::next_name() {
  return cat("heddle-", spec_.token.substr(0, 12), '-', ++launches_);
}

JobContainers::Launch JobContainers::prepare(const ContainerSpec& container, bool is_the_jobs) {
  const auto visible = lookup(container.environment, "NVIDIA_VISIBLE_DEVICES");
  const bool asks = container.environment.contains("NVIDIA_VISIBLE_DEVICES") &&
                    (is_the_jobs || !among(visible, "void none"));
  Strings given;
  for (const auto& each : container.volumes) given.insert(given.end(), {"--volume", each});
  for (const auto& port : container.ports) given.push_back("--publish=" + on_loopback(port));
  for (auto& word : isolation::split_options(container.options)) given.push_back(std::move(word));
  const bool untrusted = spec_.isolation.untrusted;
  const bool narrow = untrusted || !spec_.gpus.vendors.empty() || spec_.gpus.allocated;
  isolation::TrustedOptions admitted;
  if (untrusted) {
    auto harmless = isolation::admit_options(given);
    admitted = {std::move(harmless.options), {}, {}, std::move(harmless.notes)};
  } else {
    admitted = isolation::admit_trusted_options(
        given, {spec_.isolation.allowed_container_options, narrow, !gpus_.reachable().empty()});
  }
  for (auto& note : admitted.notes) log_.warn(std::move(note));
  auto options = isolation::narrow_options(
      admitted.options, {gpus_.reachable(), asks, is_the_jobs, narrow}, engine());
  for (auto& note : options.notes) log_.warn(std::move(note));
  Launch launch{next_name(), {"run"}, {}, options.sees_all_devices, options.has_own_network};
  add_requested_files(launch, admitted);
  launch.add(without_proxy_logins(engine(), std::move(options.arguments)));
  // After the options, so that those cannot take them back.
  launch.add({"--name", launch.name, "--label", record().belongings.label(), "--security-opt",
              "label=disable"});
  if (untrusted) restrict(launch);
  return launch;
}

void JobContainers::join_job_network(Launch& launch, const std::string& alias) {
  if (spec_.isolation.untrusted) {
    isolate_network(launch, alias);
  } else if (record().belongings.has_network && !launch.has_own_network) {
    launch.add({"--network", record().belongings.network()});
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
  auto& belongings = record().belongings;
  if (belongings.image.empty()) {
    belongings.image = image;
    belongings.own_folder = spec_.workspace.bound;
    belongings.shared_folders = {workspace_.root(), workspace_.scratch()};
  }
  if (!tool_cache.empty()) belongings.shared_folders.push_back(tool_cache);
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
  const auto image =
      container.image.empty() ? runner_image() : obtain(container.image, container.login);
  share_folders(image, tool_cache);
  // The workspace is not the container's user's, which git would otherwise refuse.
  write_file(workspace_.home() + "/.gitconfig", "[safe]\n\tdirectory = *\n");
  ::chmod((workspace_.home() + "/.gitconfig").c_str(), 0666);
  auto launch = prepare(container, true);
  join_job_network(launch, "");
  if (container.image.empty() && engine().is_rootless_podman())
    launch.add({cat("--userns=keep-id:uid=", kRunnerUser, ",gid=", kRunnerUser)});
  mount_folders(launch, container, tool_cache);
  const auto node = has_actions(spec_.program.steps) ? isolation::pack_node(relay_.runner())
                                                     : isolation::Luggage();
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
      expr::Object{
          {"id", id},
          {"network", record().belongings.has_network ? record().belongings.network() : ""}},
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
  if (action.image.starts_with('-')) throw Error(cat(quote(action.image), " is no image"));
  if (spec_.isolation.untrusted && action.dockerfile.empty())
    isolation::check_image_name(action.image);
  const auto image =
      action.dockerfile.empty() ? obtain(action.image, {}) : build_action(action.dockerfile);
  share_folders(image, "");
  auto launch = prepare({}, false);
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
  pass_environment(launch, action.environment);
  if (!action.entrypoint.empty()) launch.add({"--entrypoint", action.entrypoint});
  launch.add({"--rm", "--workdir", std::string(protocol::kActionWorkspace), image});
  launch.add(action.arguments);
  const auto exit = relay_.run_aloud(engine().command(launch.arguments, launch.variables));
  if (!exit.stopped) return exit.code;
  // Ending the client does not end the container.
  static_cast<void>(capture(engine().command({"kill", launch.name})));
  throw worker::Stopped();
}

void JobContainers::remove(bool show_service_logs) {
  if (!record_) return;
  for (const auto& service : show_service_logs ? services_ : std::vector<Service>())
    show_log(service);
  log_.flush();
  forwarders_.clear();
  record_->settle();
}

}  // namespace heddle::warden
