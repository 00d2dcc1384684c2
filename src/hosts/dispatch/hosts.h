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
  /// The host runs this many jobs at once, as far as is known.
  std::size_t slots = 1;
  /// The GPUs are unknown until the host has reported them, unless the settings declare them.
  std::optional<HostGpus> gpus;
  /// This is set if the host queues jobs itself and owns its GPUs.
  std::optional<ClusterTraits> cluster;
  /// A host that has not reported its platform is taken to be like this machine.
  protocol::Platform platform = protocol::Platform::own();
  /// The host is an instance, and takes only jobs with that instance's label.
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
    /// Tells which of its GPUs a job gets, unless the host is the instance itself.
    std::string profile;
  };

  Hosts() : Hosts({}, {}, {}, 1) {}
  /// `platforms` is from `-P`: a label in lower case, and an image or "-self-hosted".
  Hosts(const config::MachineSettings& settings, StringMap platforms, HostGpus local_gpus,
        std::size_t local_slots);

  [[nodiscard]] std::size_t size() const { return hosts_.size(); }
  [[nodiscard]] Host& operator[](std::size_t index) { return hosts_.at(index); }
  [[nodiscard]] const Host& operator[](std::size_t index) const { return hosts_.at(index); }
  /// Among those of the settings' `hosts`.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;

  /// Returns its index.
  std::size_t add_rented(config::HostSettings settings);
  void add_alias(const std::string& label, Alias alias) {
    aliases_[label] = std::move(alias);
    placed_.clear();
  }
  [[nodiscard]] const Alias* alias_among(const Strings& labels) const;

  /// From now on it is the only candidate for any job.
  void pin(std::size_t host) {
    pinned_ = host;
    placed_.clear();
  }

  /// The hosts that the labels allow, the preferred first. Their GPUs may still not fit.
  [[nodiscard]] std::vector<std::size_t> candidates(const plan::Demand& demand) const;
  /// A host whose GPUs are not known is taken to have the right ones.
  [[nodiscard]] plan::Placement place_on(std::size_t host, const plan::Demand& demand) const;
  /// On the first candidate that fits or may fit.
  [[nodiscard]] plan::Placement place(const plan::Demand& demand) const;
  [[nodiscard]] gpu::GpuRequirement wanted_gpus(const plan::Demand& demand) const;

  [[nodiscard]] const StringMap& platforms() const { return platforms_; }
  [[nodiscard]] const gpu::LabelMeanings& meanings() const { return meanings_; }

 private:
  [[nodiscard]] std::vector<std::size_t> listing(const Strings& labels) const;

  std::deque<Host> hosts_;
  StringMap platforms_;
  gpu::LabelMeanings meanings_;
  std::map<std::string, Alias> aliases_;
  std::optional<std::size_t> pinned_;
  mutable std::map<plan::Demand, plan::Placement> placed_;
};

/// Whether a label only says what every host is: "self-hosted", "linux", "x64".
[[nodiscard]] bool is_generic_label(std::string_view label);
/// One sentence for why none of several hosts takes a job.
[[nodiscard]] std::string join_refusals(const Strings& reasons);

}  // namespace heddle::hosts
