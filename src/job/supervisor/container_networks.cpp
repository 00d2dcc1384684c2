// Each container of an untrusted job joins the network namespace of a holder: a container that runs
// only heddle, in an empty image, and has closed the ways to the host before the job's code starts.

#include <sys/socket.h>
#include <sys/stat.h>

#include "job/isolation/host_routes.h"
#include "job/isolation/injected_programs.h"
#include "job/isolation/minimal_image.h"
#include "job/supervisor/job_containers.h"
#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/files.h"
#include "support/os/machine.h"
#include "support/os/sockets.h"

namespace heddle::job {

void JobContainers::create_network() {
  auto& resources = record().resources;
  if (resources.has_network) return;
  resources.has_network = true;
  record().save();
  engine().must("make a network",
                {"network", "create", "--label", resources.label(), resources.network()});
}

JobContainers::Holder& JobContainers::start_holder(const Strings& options) {
  create_network();
  const auto name = next_name();
  const auto folder = cat(workspace_.private_scratch(), '/', name);
  make_directories(folder);
  const Fd listener = listen_at(folder + "/socket");
  ::chmod(folder.c_str(), 0755);
  ::chmod((folder + "/socket").c_str(), 0666);
  const auto program = isolation::pack_own_program();
  Launch launch{name, {"run", "--detach", "--name", name, "--label", record().resources.label()}};
  launch.add({"--security-opt=label=disable", "--cap-add=NET_ADMIN", "--network",
              record().resources.network()});
  // The host's end of the bridge has a link-local IPv6 address.
  if (exists("/proc/sys/net/ipv6")) launch.add({"--sysctl=net.ipv6.conf.all.disable_ipv6=1"});
  launch.add(options);
  launch.add(program.volumes);
  launch.add(isolation::volume(folder, kScratchInside));
  // The job's own image could load code into the holder, which may change routes.
  launch.add({"--entrypoint", program.commands[0][0], isolation::empty_image(engine())});
  launch.add({program.commands[0].begin() + 1, program.commands[0].end()});
  launch.add({"network", "hold", cat(kScratchInside, "/socket")});
  launch.add(isolation::link_local_name_servers());
  engine().must("start the job's network", launch.arguments);
  auto& holder = holders_.emplace_back(name, accept_from(listener, name));
  holder.space.block_host_addresses();
  return holder;
}

void JobContainers::isolate_network(Launch& launch, const std::string& alias) {
  Strings of_holder;
  if (!alias.empty()) of_holder.push_back("--network-alias=" + alias);
  std::erase_if(launch.arguments, [&](const std::string& option) {
    const auto flag = option.substr(0, option.find('='));
    if (flag == option || !among(flag, "--publish --expose --add-host --hostname")) return false;
    of_holder.push_back(option);
    return flag != "--hostname" || !engine().is_podman();  // Docker takes the holder's
  });
  launch.network_owner = start_holder(of_holder).name;
  launch.add({"--network", "container:" + launch.network_owner});
}

JobContainers::Holder& JobContainers::actions_holder() {
  if (actions_holder_ == nullptr) actions_holder_ = &start_holder({});
  return *actions_holder_;
}

// The cache and artifact service listens on the loopback of the job's steps.
void JobContainers::join_steps_network(Launch& launch, const StringMap& environment) {
  const auto join = [&](const std::string& network) { launch.add({"--network", network}); };
  if (!job_network_owner_.empty()) {
    join("container:" + job_network_owner_);
  } else if (!spec_.isolation.untrusted) {
    join(record().resources.has_network ? record().resources.network() : "host");
  } else {
    join("container:" + actions_holder().name);
    const auto url = words(lookup(environment, "ACTIONS_RESULTS_URL"), ":/");
    const auto port = url.size() == 3 ? parse_unsigned(url[2]) : std::nullopt;
    if (port && sandbox_network_ != nullptr && !std::exchange(forwards_toolkit_, true)) {
      forwarders_.emplace_back(actions_holder().space, sandbox_network_, SOCK_STREAM,
                               static_cast<std::uint16_t>(*port));
    }
  }
}

void JobContainers::connect_sandbox(isolation::NetworkNamespace& network) {
  sandbox_network_ = &network;
  for (const auto& service : services_) {
    for (const auto& port : service.ports) {
      forwarders_.emplace_back(network, nullptr, port.is_udp ? SOCK_DGRAM : SOCK_STREAM,
                               static_cast<std::uint16_t>(parse_unsigned(port.outer).value_or(0)));
    }
  }
}

// podman itself fetches what ADD and FROM name, so the whole client moves, and not only RUN.
Command JobContainers::build_in_own_network(Command build) {
  // A further container can change the address of podman's bridge, and so cut the job's own off
  // until its ARP entry expires.
  const auto& holder = job_network_owner_.empty() ? actions_holder().name : job_network_owner_;
  auto& argv = build.argv;
  const auto inspect = [&](const char* format) {
    return engine().must("inspect the job's network", {"inspect", "--format", format, holder});
  };
  argv.insert(argv.begin() + 2, {"--network=host", "--cap-drop=NET_RAW"});
  argv.insert(argv.begin(), {own_program(), "network", "join", inspect("{{.State.Pid}}"),
                             inspect("{{.ResolvConfPath}}")});
  if (engine().is_rootless_podman()) argv.insert(argv.begin(), {"podman", "unshare"});
  return build;
}

}  // namespace heddle::job
