#include "output/terminal/gpu_list.h"

#include <algorithm>

#include "output/terminal/table.h"
#include "support/base/units.h"

namespace heddle::output {
namespace {

Tone tone_of_state(std::string_view state) {
  if (state == "free") return Tone::good;
  return state == "quarantined" ? Tone::bad : Tone::caution;
}

std::string or_dash(const std::string& text) {
  return text.empty() ? "-" : printable(text);
}

Strings cells_of(std::size_t number, const lease::GpuStatus& status) {
  const auto& gpu = status.gpu;
  const auto used = status.memory_used ? format_bytes(*status.memory_used) + " of " : "";
  return {cat(number), or_dash(gpu.id), or_dash(gpu.model), or_dash(gpu.arch),
          gpu.memory == 0 ? "-" : used + format_bytes(gpu.memory)};
}

std::string since(const lease::Ticket& ticket) {
  return cat(ticket.describe(), ", for ",
             format_duration(std::clamp(wall_time() - ticket.since, 0.0, 1e9)));
}

Strings remarks_on(const lease::GpuStatus& status) {
  Strings remarks;
  if (status.state == "quarantined") {
    remarks.push_back(cat(status.fault, "; ", status.remedy));
  } else if (!status.fault.empty()) {
    remarks.push_back(cat("faulty: ", status.fault));
  }
  if (status.compute_mode == gpu::ComputeMode::prohibited)
    remarks.push_back(gpu::describe_prohibition(status.gpu));
  if (status.mps_server)
    remarks.push_back(cat("an MPS server runs on it: process ", *status.mps_server));
  if (status.holder) remarks.push_back("held by " + since(*status.holder));
  if (!status.busy_with.empty()) remarks.push_back("in use by " + status.busy_with);
  for (const auto& ticket : status.queue) remarks.push_back("waiting: " + since(ticket));
  return remarks;
}

}  // namespace

std::string gpu_table(const std::vector<lease::GpuStatus>& gpus, const Palette& paint) {
  std::vector<Strings> rows = {{"#", "ID", "MODEL", "ARCH", "MEMORY"}};
  for (const auto& status : gpus) rows.push_back(cells_of(rows.size() - 1, status));
  const auto widths = column_widths(rows);
  const auto aligned = [&](const Strings& row) {
    std::string line;
    for (std::size_t at = 0; at < row.size(); ++at) line += padded(row[at], widths[at] + 2);
    return line;
  };
  auto out = paint(Tone::strong, aligned(rows[0]) + "STATE") + '\n';
  for (std::size_t at = 0; at < gpus.size(); ++at) {
    out += cat(aligned(rows[at + 1]), paint(tone_of_state(gpus[at].state), gpus[at].state), '\n');
    for (const auto& remark : remarks_on(gpus[at]))
      out += cat(padded("", widths[0] + 4), remark, '\n');
  }
  return out;
}

}  // namespace heddle::output
