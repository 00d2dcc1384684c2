#include "job/isolation/job_containers/services.h"

#include "support/base/error.h"

namespace heddle::isolation {

expr::Object Services::await_ready() {
  expr::Object context;
  for (auto& service : services_) {
    await_health(service);
    service.ports = published_ports(service);
    expr::Object ports;
    for (const auto& port : service.ports) ports.set(port.in_container, port.on_host);
    context.set(service.name, expr::Object{{"id", service.id},
                                           {"network", engine_.record().resources.network()},
                                           {"ports", std::move(ports)}});
  }
  return context;
}

void Services::await_health(const Service& service) {
  const auto inspect = [&](const char* format) {
    return engine_->run_or_throw("inspect a service", {"inspect", "--format", format, service.id});
  };
  const auto check =
      words(inspect("{{with .Config.Healthcheck}}{{len .Test}} {{json .Interval}}{{end}}"));
  if (check.empty() || check[0] == "0" || check[0] == "1") return;  // one word is "NONE"
  const double interval = check.size() > 1 && expr::parse_number(check[1]) > 0
                              ? expr::parse_number(check[1]) / 1e9
                              : 30;
  // Each check that fails counts toward the retries, so the checks keep to their interval.
  for (Instant next_check = now() + std::min(interval, 1.0);;) {
    if (now() >= next_check) {
      engine_->run_health_check(service.id);
      next_check = now() + interval;
    }
    const auto state = inspect("{{.State.Running}} {{.State.Health.Status}}");
    if (state == "true healthy") return;
    if (state.starts_with("false") || state.ends_with("unhealthy")) {
      throw Error(cat("the service ", quote(service.name),
                      state.starts_with("false") ? " has ended" : " fails its health check",
                      "; the log has its output"));
    }
    for (const Instant until = now() + 0.25; now() < until;) job_.commands.wait(-1, until);
  }
}

std::vector<Services::Port> Services::published_ports(const Service& service) {
  std::vector<Port> ports;
  // Each line reads "5432/tcp -> 127.0.0.1:49153".
  for (const auto& line : words(engine_->attempt({"port", service.network_owner}).out, "\n")) {
    ports.push_back(
        {line.substr(0, line.find('/')), line.substr(line.rfind(':') + 1), contains(line, "/udp")});
  }
  return ports;
}

void Services::show_logs() {
  for (const auto& service : services_) {
    const auto said = capture(engine_->command({"logs", "--tail", "100", service.id}));
    job_.log.marked_line("group", "The last output of the service " + service.name);
    // Each stream is logged as a whole, so that a secret that is wrapped over lines is masked.
    for (const auto* text : {&said.out, &said.err}) {
      if (!trim(*text).empty()) job_.log.line(trim(*text));
    }
    job_.log.marked_line("endgroup", "");
  }
}

}  // namespace heddle::isolation
