#include "hosts/doctor/gpu_data.h"

#include "protocol/codec.h"
#include "support/os/machine.h"

namespace heddle::hosts {
namespace {

using expr::Object;
using expr::or_null;
using expr::Value;

Value ticket_data(const lease::Ticket& ticket) {
  return Object{{"user", user_name(ticket.user)},
                {"name", ticket.holder},
                {"pid", ticket.pid},
                {"gpus", ticket.count},
                {"since", ticket.since}};
}

}  // namespace

Value gpu_data(const std::vector<lease::GpuStatus>& gpus) {
  using protocol::encode;
  expr::Array list;
  for (const auto& status : gpus) {
    const auto& gpu = status.gpu;
    Value holder;
    if (status.holder) holder = ticket_data(*status.holder);
    expr::Array queue;
    for (const auto& ticket : status.queue) queue.push_back(ticket_data(ticket));
    list.emplace_back(Object{{"id", gpu.id},
                             {"vendor", gpu.vendor},
                             {"model", gpu.model},
                             {"arch", gpu.arch},
                             {"state", status.state},
                             {"memory", gpu.memory == 0 ? Value() : Value(gpu.memory)},
                             {"memory_used", encode(status.memory_used)},
                             {"integrated", gpu.integrated},
                             {"card", or_null(gpu.card)},
                             {"pci", or_null(gpu.pci)},
                             {"utilization", encode(status.sensors.utilization)},
                             {"watts", encode(status.sensors.watts)},
                             {"celsius", encode(status.sensors.celsius)},
                             {"throttling", encode(status.sensors.throttling)},
                             {"holder", std::move(holder)},
                             {"queue", std::move(queue)},
                             {"busy_with", or_null(status.busy_with)},
                             {"fault", or_null(status.fault)},
                             {"why_unseen", or_null(status.why_unseen)}});
  }
  return list;
}

}  // namespace heddle::hosts
