#include "job/isolation/container_options.h"
#include "job/supervisor/job_containers.h"
#include "support/base/error.h"

namespace heddle::job {

expr::Object JobContainers::start_services(const std::vector<ContainerSpec>& services,
                                           bool job_is_in_container) {
  if (services.empty()) return {};
  create_network();
  const auto& resources = record().resources;
  for (const auto& service : services) {
    const auto image = image_of(service);
    log_.line(cat("Starting the service ", service.name));
    auto launch = prepare(service, Role::service, image);
    join_job_network(launch, service.name);
    if (launch.writes_job_folders) share_folders(image, "");
    pass_environment(launch, with_gpu_variables(service.environment, launch, Role::service));
    if (!service.entrypoint.empty()) launch.add({"--entrypoint", service.entrypoint});
    launch.add({"--detach", image});
    launch.add(isolation::split_options(service.command));
    const auto id = engine().must("start the service " + quote(service.name), launch.arguments,
                                  launch.variables);
    services_.push_back({service.name, words(id, "\n").back(), launch.network_owner, {}});
  }
  expr::Object each;
  for (auto& service : services_) {
    await_health(service);
    service.ports = published_ports(service);
    expr::Object ports;
    for (const auto& port : service.ports) ports.set(port.inner, port.outer);
    each.set(service.name, expr::Object{{"id", service.id},
                                        {"network", resources.network()},
                                        {"ports", std::move(ports)}});
  }
  expr::Object context{{"services", std::move(each)}};
  if (!job_is_in_container)
    context.set("container", expr::Object{{"network", resources.network()}});
  return context;
}

void JobContainers::await_health(const Service& service) {
  const auto inspect = [&](const char* format) {
    return engine().must("inspect a service", {"inspect", "--format", format, service.id});
  };
  const auto check =
      words(inspect("{{with .Config.Healthcheck}}{{len .Test}} {{json .Interval}}{{end}}"));
  if (check.empty() || check[0] == "0" || check[0] == "1") return;  // one word is "NONE"
  const double interval = check.size() > 1 && expr::parse_number(check[1]) > 0
                              ? expr::parse_number(check[1]) / 1e9
                              : 30;
  // Without systemd, podman runs no check by itself. Each one that fails counts toward the retries,
  // so they keep to their interval.
  for (Instant next_check = now() + std::min(interval, 1.0);;) {
    if (engine().is_podman() && now() >= next_check) {
      static_cast<void>(engine().attempt({"healthcheck", "run", service.id}));
      next_check = now() + interval;
    }
    const auto state = inspect("{{.State.Running}} {{.State.Health.Status}}");
    if (state == "true healthy") return;
    if (state.starts_with("false") || state.ends_with("unhealthy")) {
      throw Error(cat("the service ", quote(service.name),
                      state.starts_with("false") ? " has ended" : " fails its health check",
                      "; the log has its output"));
    }
    for (const Instant until = now() + 0.25; now() < until;) relay_.wait(-1, until);
  }
}

std::vector<JobContainers::Port> JobContainers::published_ports(const Service& service) {
  std::vector<Port> ports;
  // Each line reads "5432/tcp -> 127.0.0.1:49153".
  for (const auto& line : words(engine().attempt({"port", service.network_owner}).out, "\n")) {
    ports.push_back(
        {line.substr(0, line.find('/')), line.substr(line.rfind(':') + 1), contains(line, "/udp")});
  }
  return ports;
}

void JobContainers::show_log(const Service& service) {
  const auto said = capture(engine().command({"logs", "--tail", "100", service.id}));
  log_.marked_line("group", "The last output of the service " + service.name);
  // Each as a whole, so that a secret that is wrapped over lines is masked.
  for (const auto* text : {&said.out, &said.err}) {
    if (!trim(*text).empty()) log_.line(trim(*text));
  }
  log_.marked_line("endgroup", "");
}

}  // namespace heddle::job
