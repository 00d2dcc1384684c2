#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "job/isolation/container_record.h"
#include "job/isolation/container_trial.h"
#include "job/isolation/host_files.h"
#include "job/isolation/port_forwarder.h"
#include "job/isolation/trusted_options.h"
#include "job/supervisor/container_specs.h"
#include "job/supervisor/job_lease.h"
#include "job/supervisor/steps_relay.h"
#include "job/supervisor/workspace.h"

namespace heddle::job {

/// Where a job's container has the job's folders; the first two are GitHub's.
constexpr const char* kRootInside = "/__w";
constexpr const char* kToolsInside = "/__t";
constexpr const char* kScratchInside = "/__heddle/scratch";
/// The runner image's user, where that is not the host's.
constexpr uid_t kRunnerUser = 1001;

/// The containers of one job: its own, its services and those of its Docker actions. No engine is
/// looked for until one is needed. Methods throw `IsolationUnavailable`, `Stopped` or `Error`.
class JobContainers {
 public:
  JobContainers(const protocol::JobSpec& spec, const Workspace& workspace, const JobLease& gpus,
                StepsRelay& relay, JobLog& log)
      : spec_(spec), workspace_(workspace), gpus_(gpus), relay_(relay), log_(log) {}

  /// Why those of `wanted` that are to have `gpu` could not compute on it; empty if they could. Ask
  /// this first, so that the engine is chosen by whether it can give GPUs.
  [[nodiscard]] std::string obstacle(const WantedContainers& wanted, const protocol::Gpu& gpu);
  /// Pulls or builds them ahead of their use.
  void obtain_images(const WantedContainers& wanted);
  /// Returns its name, once it is pulled or built.
  [[nodiscard]] std::string action_image(const protocol::RunContainer& action);

  /// Returns once they are healthy, with their part of the `job` context.
  [[nodiscard]] expr::Object start_services(const std::vector<ContainerSpec>& services,
                                            bool job_is_in_container);

  /// Lets a sandbox with a network of its own reach the services, and Docker actions reach its
  /// cache and artifact service. `network` must outlive this.
  void connect_sandbox(isolation::NetworkNamespace& network);

  struct Started {
    Fd channel;
    Fd store;
    expr::Value context;
    std::vector<Strings> nodes;
    bool sees_all_devices = false;
  };
  /// Its first process is `heddle steps`, so it ends when that loses its channel.
  [[nodiscard]] Started start_job(const ContainerSpec& container, const std::string& tool_cache);

  /// Returns its exit code.
  int run_action(const protocol::RunContainer& action);

  /// Removes all of them. Throws only `Error`.
  void remove(bool show_service_logs);

 private:
  enum class Role : std::uint8_t { job, service, action };
  struct Launch;
  struct Port {
    /// In the container, and on the host.
    std::string inner;
    std::string outer;
    bool is_udp = false;
  };
  struct Service {
    std::string name;
    std::string id;
    std::string network_owner;
    std::vector<Port> ports;
  };
  /// A container that holds a network namespace for those of an untrusted job.
  struct Holder {
    Holder(std::string name, Fd link) : name(std::move(name)), space(std::move(link)) {}

    std::string name;
    isolation::NetworkNamespace space;
  };

  // job_containers.cpp
  [[nodiscard]] const isolation::Engine& engine();
  [[nodiscard]] isolation::ContainerRecord& record();
  /// For the engine's client, so that an untrusted job has no use of the user's logins.
  [[nodiscard]] StringMap client_variables();
  [[nodiscard]] std::string next_name();
  [[nodiscard]] isolation::TrustedOptions admit_options(const ContainerSpec& container) const;
  /// The start of a `run` command, with the container's options, ports and volumes.
  [[nodiscard]] Launch prepare(const ContainerSpec& container, Role role, const std::string& image);
  /// Puts the job's container or a service, which others know as `alias`, on the job's network.
  void join_job_network(Launch& launch, const std::string& alias);
  void pass_environment(Launch& launch, const StringMap& environment);
  /// Before a container of `image` gets the job's folders.
  void share_folders(const std::string& image, const std::string& tool_cache);
  void mount_folders(Launch& launch, const ContainerSpec& container,
                     const std::string& tool_cache) const;
  [[nodiscard]] Fd accept_from(const Fd& listener, const std::string& container);

  // container_images.cpp
  [[nodiscard]] std::string obtain(const std::string& image, const isolation::Engine::Login& login);
  /// Unless it has been built before. `identity` stands for all that goes into it.
  [[nodiscard]] std::string build(const std::string& name, const std::string& identity,
                                  const Strings& arguments, const StringMap& variables = {});
  [[nodiscard]] std::string runner_image();
  [[nodiscard]] std::string build_action(const std::string& dockerfile);
  [[nodiscard]] std::string image_of(const ContainerSpec& container);
  [[nodiscard]] std::string inspect_image(const std::string& image, const char* format);

  // container_gpus.cpp
  /// Each is made once for a vendor.
  [[nodiscard]] const isolation::TrialResult& trial_of(const isolation::Engine& engine,
                                                       const protocol::Gpu& gpu,
                                                       bool as_ordinary_user);
  [[nodiscard]] bool can_give_gpus(const isolation::Engine& engine);
  [[nodiscard]] std::string engine_obstacle(const protocol::Gpu& gpu, bool as_ordinary_user);
  [[nodiscard]] std::string obstacle(const protocol::Gpu& gpu, Role role);
  /// Empty unless such a container can use the machine's MPS daemon.
  [[nodiscard]] std::string mps_folder_for(Role role) const;
  /// False if heddle knows none of the machine's GPUs, and so leaves requests for them as they are.
  [[nodiscard]] bool narrows_gpus() const;
  [[nodiscard]] isolation::GpuAccess gpu_access(const ContainerSpec& container, Role role,
                                                protocol::Gpus gpus) const;
  [[nodiscard]] bool action_wants_gpus(const std::string& image, const StringMap& environment);
  /// Returns how to ask the engine for `gpus`. Throws `IsolationUnavailable` if the container could
  /// not use them.
  [[nodiscard]] isolation::NvidiaOption insist_on_gpus(const protocol::Gpus& gpus, Role role,
                                                       const std::string& image,
                                                       const Strings& options);
  /// Connects the container to the machine's MPS daemon, or keeps CUDA from trying that.
  void settle_mps(Launch& launch, Role role) const;
  [[nodiscard]] StringMap with_gpu_variables(StringMap environment, const Launch& launch,
                                             Role role) const;

  // container_volumes.cpp
  /// Does nothing if the container has a volume at `target` already. Secret files stay hidden.
  void add_volume(Launch& launch, const std::string& source, std::string_view target,
                  bool read_only = false) const;
  /// Lays an empty file or folder over `target`, where the container would have `hidden`.
  void cover(Launch& launch, const std::string& hidden, const std::string& target) const;
  /// Those of `--mount` and the settings.
  void add_mounts(Launch& launch) const;
  [[nodiscard]] isolation::HostFiles host_files() const;
  /// The volumes and env files that the workflow names.
  void add_requested_files(Launch& launch, const isolation::TrustedOptions& wanted);
  void add_host_volume(Launch& launch, const isolation::HostFiles& files,
                       const isolation::VolumeRequest& wanted);
  /// The name counts only within the job, so that it cannot mean the volume of another program.
  void add_named_volume(Launch& launch, const isolation::VolumeRequest& wanted);

  // container_networks.cpp
  void create_network();
  Holder& start_holder(const Strings& options);
  /// Starts a holder for the container, and moves the options that shape a network to it.
  void isolate_network(Launch& launch, const std::string& alias);
  /// For Docker actions and their builds.
  Holder& actions_holder();
  void join_steps_network(Launch& launch, const StringMap& environment);
  [[nodiscard]] Command build_in_own_network(Command build);

  // untrusted_containers.cpp
  void restrict(Launch& launch);
  /// Gives a Docker action the job's folders by mounting only the one that holds them.
  void mount_through_links(Launch& launch) const;
  /// The copy is made in a sandbox, and is out of the job's reach.
  [[nodiscard]] std::string copy_context(const std::string& context);
  [[nodiscard]] std::string build_untrusted(const std::string& dockerfile);

  // services.cpp
  void await_health(const Service& service);
  [[nodiscard]] std::vector<Port> published_ports(const Service& service);
  void show_log(const Service& service);

  const protocol::JobSpec& spec_;
  const Workspace& workspace_;
  const JobLease& gpus_;
  StepsRelay& relay_;
  JobLog& log_;
  std::optional<isolation::Engine> engine_;
  /// An engine that can give GPUs is to be chosen over one that cannot.
  bool prefers_gpus_ = false;
  /// By the vendor, whether the user was an ordinary one, and the engine.
  std::map<std::tuple<std::string, bool, std::string>, isolation::TrialResult> trials_;
  /// The names by which to run the images of the job's container and services.
  StringMap images_;
  std::optional<isolation::ContainerRecord> record_;
  std::vector<Service> services_;
  /// The container whose network the steps are in, if they run in one.
  std::string job_network_owner_;
  std::list<Holder> holders_;
  Holder* actions_holder_ = nullptr;
  isolation::NetworkNamespace* sandbox_network_ = nullptr;
  std::list<isolation::PortForwarder> forwarders_;
  bool forwards_toolkit_ = false;
  int launches_ = 0;
};

struct JobContainers::Launch {
  std::string name;
  Strings arguments;
  /// For the engine's client.
  StringMap variables;
  bool sees_all_devices = false;
  bool has_own_network = false;
  /// The container that has its ports: itself, or its holder.
  std::string network_owner = name;
  /// A volume that the workflow names lets it write in the job's folders.
  bool writes_job_folders = false;
  Strings targets;
  /// Those whose device files it gets.
  protocol::Gpus gpus;

  /// False if it has a volume there already.
  bool take_target(std::string_view target) {
    if (has(targets, target)) return false;
    targets.emplace_back(target);
    return true;
  }
  void add(const Strings& more) { arguments.insert(arguments.end(), more.begin(), more.end()); }
};

}  // namespace heddle::job
