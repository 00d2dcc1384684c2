#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "config/machine_settings.h"
#include "hosts/dispatch/host_gpus.h"
#include "hosts/transport/cluster_traits.h"
#include "protocol/platform.h"
#include "workflow/plan/placement.h"

namespace heddle::hosts {

struct Host {
  /// The kinds are in the order of preference, and a cluster comes after the other remote hosts. A
  /// provider stands for the instances that it would start.
  enum class Kind : std::uint8_t { local, remote, provider };

  Kind kind = Kind::local;
  config::HostSettings settings;
  /// The number of jobs that the host runs at once, as far as is known.
  std::size_t slots = 1;
  /// The GPUs are unknown until the host has reported them, unless the settings declare them.
  std::optional<HostGpus> gpus;
  /// The cluster's traits, if the host queues jobs itself and owns its GPUs.
  std::optional<ClusterTraits> cluster;
  /// A host that has not reported its platform is taken to be like this machine.
  protocol::Platform platform = protocol::Platform::own();
  /// Whether the host is a rented instance, which takes only the jobs that have its label.
  bool is_rented = false;

  [[nodiscard]] const std::string& name() const { return settings.access.name; }
};

constexpr std::size_t kThisMachine = 0;

/// The machines that jobs can go to, and which of them a job's labels mean.
class Hosts {
 public:
  /// What the label of an instance stands for.
  struct Alias {
    std::size_t host = 0;
    /// The instance's profile. It selects a job's GPUs, unless the host is the instance itself.
    std::string profile;
  };

  Hosts() : Hosts({}, {}, {}, 1) {}
  /// `platforms` comes from `-P`, and maps a label in lower case to an image or to "-self-hosted".
  Hosts(const config::MachineSettings& settings, StringMap platforms, HostGpus local_gpus,
        std::size_t local_slots);

  [[nodiscard]] std::size_t size() const { return hosts_.size(); }
  [[nodiscard]] Host& operator[](std::size_t index) { return hosts_.at(index); }
  [[nodiscard]] const Host& operator[](std::size_t index) const { return hosts_.at(index); }
  /// Finds this machine or a host of the `hosts` setting by its name.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;

  /// Adds a rented instance as a host, and returns its index.
  std::size_t add_rented(config::HostSettings settings);
  void add_alias(const std::string& label, Alias alias) {
    aliases_[label] = std::move(alias);
    placed_.clear();
  }
  [[nodiscard]] const Alias* alias_among(const Strings& labels) const;

  /// Makes `host` the only candidate for every job.
  void pin(std::size_t host) {
    pinned_ = host;
    placed_.clear();
  }

  /// Returns the hosts that the labels allow, the preferred first. Their GPUs may still not fit.
  [[nodiscard]] std::vector<std::size_t> candidates(const plan::Demand& demand) const;
  /// Places a job on one host. A host whose GPUs are not known is assumed to have the right ones.
  [[nodiscard]] plan::Placement place_on(std::size_t host, const plan::Demand& demand) const;
  /// Places a job on the first candidate that fits or may fit.
  [[nodiscard]] plan::Placement place(const plan::Demand& demand) const;
  [[nodiscard]] gpu::GpuRequirement wanted_gpus(const plan::Demand& demand) const;

  [[nodiscard]] const StringMap& platforms() const { return platforms_; }
  [[nodiscard]] const gpu::LabelMeanings& meanings() const { return meanings_; }

 private:
  [[nodiscard]] std::vector<std::size_t> hosts_with_labels(const Strings& labels) const;

  std::deque<Host> hosts_;
  StringMap platforms_;
  gpu::LabelMeanings meanings_;
  std::map<std::string, Alias> aliases_;
  std::optional<std::size_t> pinned_;
  mutable std::map<plan::Demand, plan::Placement> placed_;
};

/// Returns whether a label is one that any host can have, such as "self-hosted", "linux" or "x64".
[[nodiscard]] bool is_generic_label(std::string_view label);
/// Joins the reasons why several hosts refuse a job into one message.
[[nodiscard]] std::string join_refusals(const Strings& reasons);

}  // namespace heddle::hosts
