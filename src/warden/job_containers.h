#pragma once

#include <optional>
#include <string>
#include <vector>

#include "isolation/container_record.h"
#include "warden/container_specs.h"
#include "warden/gpu_hold.h"
#include "warden/relay.h"
#include "warden/workspace.h"

namespace heddle::warden {

/// Where a job's container has the job's folders; the first two are GitHub's.
constexpr const char* kRootInside = "/__w";
constexpr const char* kToolsInside = "/__t";
constexpr const char* kScratchInside = "/__heddle/scratch";

/// The containers of one job: its own, its services and those of its Docker actions. No engine is
/// looked for until one is needed. Methods throw `NoPlace`, `Stopped` or `Error`.
class JobContainers {
 public:
  JobContainers(const protocol::JobSpec& spec, const Workspace& workspace, const GpuHold& gpus,
                Relay& relay, JobLog& log)
      : spec_(spec), workspace_(workspace), gpus_(gpus), relay_(relay), log_(log) {}

  /// Returns once they are healthy, with their part of the `job` context.
  [[nodiscard]] expr::Object start_services(const std::vector<ContainerSpec>& services,
                                            bool job_is_in_container);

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
  struct Launch;
  struct Service {
    std::string name;
    std::string id;
  };

  // job_containers.cpp
  [[nodiscard]] const isolation::Engine& engine();
  [[nodiscard]] isolation::ContainerRecord& record();
  [[nodiscard]] std::string obtain(const std::string& image, const isolation::Engine::Login& login);
  /// Unless it has been built before. `identity` stands for all that goes into it.
  [[nodiscard]] std::string build(const std::string& name, const std::string& identity,
                                  const Strings& arguments, const StringMap& variables = {});
  [[nodiscard]] std::string build_action(const std::string& dockerfile);
  /// The start of a `run` command, with the container's options, ports and volumes.
  [[nodiscard]] Launch prepare(const ContainerSpec& container, bool is_the_jobs);
  void pass_environment(Launch& launch, const StringMap& environment);
  /// Before a container of `image` gets the job's folders.
  void share_folders(const std::string& image, const std::string& tool_cache);
  void mount_folders(Launch& launch, const ContainerSpec& container,
                     const std::string& tool_cache) const;
  [[nodiscard]] std::string runner_image();
  [[nodiscard]] Fd accept_from(const Fd& listener);

  // untrusted_containers.cpp
  void restrict(Launch& launch);
  /// Gives a Docker action the job's folders by mounting only the one that holds them.
  void mount_through_links(Launch& launch) const;
  /// The copy is made in a sandbox, and is out of the job's reach.
  [[nodiscard]] std::string copy_context(const std::string& context);
  [[nodiscard]] std::string build_untrusted(const std::string& dockerfile);

  // services.cpp
  void await_health(const Service& service);
  [[nodiscard]] expr::Object published_ports(const Service& service);
  void show_log(const Service& service);

  const protocol::JobSpec& spec_;
  const Workspace& workspace_;
  const GpuHold& gpus_;
  Relay& relay_;
  JobLog& log_;
  std::optional<isolation::Engine> engine_;
  std::optional<isolation::ContainerRecord> record_;
  std::vector<Service> services_;
  std::string job_container_;
  int launches_ = 0;
};

struct JobContainers::Launch {
  std::string name;
  Strings arguments;
  /// For the engine's client.
  StringMap variables;
  bool sees_all_devices = false;
  bool has_own_network = false;

  void add(const Strings& more) { arguments.insert(arguments.end(), more.begin(), more.end()); }
};

}  // namespace heddle::warden
