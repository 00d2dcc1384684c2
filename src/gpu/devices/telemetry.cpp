#include "gpu/devices/telemetry.h"

#include <sys/inotify.h>

#include <algorithm>
#include <cmath>

#include "support/os/process.h"

namespace heddle::gpu {
namespace {

constexpr std::chrono::milliseconds kInterval{200};

Fd watch_opens(const std::string& node) {
  if (node.empty()) return {};
  Fd watcher(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  return ::inotify_add_watch(watcher.get(), node.c_str(), IN_OPEN) < 0 ? Fd() : std::move(watcher);
}

}  // namespace

void Telemetry::Mean::add(std::optional<double> value) {
  sum_ += value.value_or(0);
  count_ += value ? 1 : 0;
}

std::optional<double> Telemetry::Mean::value() const {
  return count_ == 0 ? std::nullopt : std::optional(std::round(sum_ / count_ * 10) / 10);
}

Telemetry::Telemetry(const std::vector<Subject>& subjects) {
  for (const auto& subject : subjects) {
    auto pids = subject.probe->occupancy().compute_pids();
    tracks_.push_back({subject, watch_opens(subject.gpu.node), std::move(pids), {}, {}, {}});
  }
  const SignalsBlocked blocked;
  sampler_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!wake_.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
      for (auto& track : tracks_) sample(track);
    }
  });
}

void Telemetry::sample(Track& track) {
  auto& usage = track.usage;
  const auto sensors = track.subject.probe->sensors();
  const auto occupancy = track.subject.probe->occupancy();
  track.utilization.add(sensors.utilization);
  track.watts.add(sensors.watts);
  // An empty optional is less than any value.
  usage.peak_memory = std::max(usage.peak_memory, occupancy.memory_used);
  usage.peak_celsius = std::max(usage.peak_celsius, sensors.celsius);
  if (sensors.throttling) {
    auto causes = usage.throttling.value_or(Strings());
    for (const auto& cause : *sensors.throttling) {
      if (!has(causes, cause)) causes.push_back(cause);
    }
    usage.throttling = std::move(causes);
  }
  for (const auto pid : occupancy.compute_pids()) {
    if (std::ranges::find(track.compute_pids_before, pid) == track.compute_pids_before.end())
      usage.opened = true;
  }
}

std::vector<protocol::GpuUsage> Telemetry::take() {
  const std::scoped_lock lock(mutex_);
  const Instant start = std::exchange(since_, now());
  std::vector<protocol::GpuUsage> usages;
  for (auto& track : tracks_) {
    sample(track);
    auto usage = std::exchange(track.usage, {});
    usage.gpu = track.subject.gpu.id;
    usage.seconds = std::round((since_ - start) * 1000) / 1000;
    usage.utilization = std::exchange(track.utilization, {}).value();
    usage.mean_watts = std::exchange(track.watts, {}).value();
    if (track.opens && !usage.opened) usage.opened = false;
    while (track.opens && is_readable(track.opens.get()) && !read_some(track.opens.get()).empty())
      usage.opened = true;
    usages.push_back(std::move(usage));
  }
  return usages;
}

}  // namespace heddle::gpu
