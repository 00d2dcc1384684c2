#pragma once

#include <cstdint>
#include <list>
#include <string>

#include "job/isolation/job_containers/container_launch.h"
#include "job/isolation/job_containers/job_engine.h"
#include "job/isolation/network/port_forwarder.h"

namespace heddle::isolation {

/// The networks of a job's containers.
///
/// If the job is denied the host's network, each container joins the network namespace of a holder.
/// That is a container which runs only heddle, in an empty image, and has closed the routes to the
/// host before the job's code starts.
class ContainerNetworks {
 public:
  ContainerNetworks(const IsolatedJob& job, JobEngine& engine) : job_(job), engine_(engine) {}

  /// Makes the network that the job's containers share, unless it exists.
  void create_job_network();
  /// Puts the job's container or a service, which others know as `alias`, on the job's network.
  void join_job_network(ContainerLaunch& launch, const std::string& alias);
  /// Puts a Docker action where it reaches the steps' cache and artifact service.
  void join_steps_network(ContainerLaunch& launch, const StringMap& environment);
  /// Returns the command that runs `build` in a network with closed routes.
  [[nodiscard]] Command confine_build(Command build);

  /// Notes that the steps run in the network of this container.
  void set_steps_container(std::string network_owner) { steps_owner_ = std::move(network_owner); }
  /// Notes that the steps run in a sandbox with this network, which must outlive the forwarding.
  void set_steps_sandbox(NetworkNamespace& network) { sandbox_network_ = &network; }
  /// Lets that sandbox reach a port on the host's loopback. `type` is SOCK_STREAM or SOCK_DGRAM.
  void forward_to_host(int type, std::uint16_t port);
  void stop_forwarding() { forwarders_.clear(); }

 private:
  struct Holder {
    Holder(std::string container, Fd link) : name(std::move(container)), space(std::move(link)) {}

    std::string name;
    NetworkNamespace space;
  };

  Holder& start_holder(const Strings& options);
  /// Starts a holder for the container, and moves the options that shape a network to the holder.
  void isolate_network(ContainerLaunch& launch, const std::string& alias);
  /// Returns the holder for Docker actions and their builds.
  Holder& actions_holder();

  const IsolatedJob& job_;
  JobEngine& engine_;
  std::string steps_owner_;
  NetworkNamespace* sandbox_network_ = nullptr;
  std::list<Holder> holders_;
  Holder* actions_holder_ = nullptr;
  std::list<PortForwarder> forwarders_;
  bool forwards_actions_api_ = false;
};

}  // namespace heddle::isolation
