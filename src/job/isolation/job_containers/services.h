#pragma once

#include <string>
#include <vector>

#include "job/isolation/job_containers/job_engine.h"

namespace heddle::isolation {

/// The service containers of a job, once they have been started.
class Services {
 public:
  struct Port {
    std::string in_container;
    std::string on_host;
    bool is_udp = false;
  };
  struct Service {
    std::string name;
    std::string id;
    /// The container that has the service's ports.
    std::string network_owner;
    std::vector<Port> ports;
  };

  Services(const IsolatedJob& job, JobEngine& engine) : job_(job), engine_(engine) {}

  void add(Service service) { services_.push_back(std::move(service)); }
  [[nodiscard]] const std::vector<Service>& all() const { return services_; }
  /// Waits until every service is healthy, and returns the context `job.services`.
  [[nodiscard]] expr::Object await_ready();
  /// Writes the last output of each service to the job's log.
  void show_logs();

 private:
  void await_health(const Service& service);
  [[nodiscard]] std::vector<Port> published_ports(const Service& service);

  const IsolatedJob& job_;
  JobEngine& engine_;
  std::vector<Service> services_;
};

}  // namespace heddle::isolation
