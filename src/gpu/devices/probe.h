#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/devices/gpu_requirement.h"

namespace heddle::gpu {

/// A process that uses a GPU. The driver may report the pid of another pid namespace, so the pid is
/// for display only.
struct Client {
  pid_t pid = 0;
  std::optional<std::size_t> memory;
  /// Whether the process counts as compute work. False for desktop programs, even if they compute a
  /// little, and for the MPS server.
  bool computes = true;
};

/// A snapshot of a GPU's used memory and of the processes on it.
struct Occupancy {
  std::optional<std::size_t> memory_used;
  std::vector<Client> clients;
  /// Whether the clients should explain all of `memory_used`. False on GPUs where it is normal for
  /// memory to stay in use, or to be used by programs that the driver does not list.
  bool accounts_for_memory = true;
  /// The pid of NVIDIA's MPS server, if one is among the clients.
  std::optional<pid_t> mps_server;
  /// The reason why `clients` may lack other people's processes; empty if the list is complete.
  std::string why_unseen;

  /// Returns the pids of the clients that do compute work.
  [[nodiscard]] std::vector<pid_t> compute_pids() const;
  /// Returns the used memory minus the memory that `clients` are known to use.
  [[nodiscard]] std::optional<std::size_t> unlisted_memory() const;
  /// Returns the used memory that no process owns. Returns nothing if the list of clients or their
  /// memory figures may be incomplete.
  [[nodiscard]] std::optional<std::size_t> unowned_memory() const;
};

/// A GPU's sensor readings. A reading that the GPU does not report is left empty.
struct Sensors {
  /// In percent.
  std::optional<double> utilization;
  std::optional<double> watts;
  std::optional<double> celsius;
  std::optional<Strings> throttling;
};

/// How many processes may compute on a GPU at once: any number, one, or none.
enum class ComputeMode : std::uint8_t { shared, exclusive, prohibited };

/// Asks a driver about one GPU. This base class stands for a GPU that no driver knows.
class Probe {
 public:
  virtual ~Probe() = default;

  [[nodiscard]] virtual Occupancy occupancy() { return {}; }
  [[nodiscard]] virtual Sensors sensors() { return {}; }
  [[nodiscard]] virtual ComputeMode compute_mode() { return ComputeMode::shared; }
  /// Starts watching for errors, which `fault` then reports. Earlier errors are ignored, because
  /// they belong to an earlier user of the GPU.
  virtual void watch_for_errors(const protocol::XidSettings& /*xids*/) {}
  /// Returns why the GPU is not fit for work, or an empty string if no fault is known.
  [[nodiscard]] virtual std::string fault() { return {}; }
  /// Returns the errors that `fault` has seen but that do not show faulty hardware.
  [[nodiscard]] virtual Strings warnings() const { return {}; }
  /// Returns whether the last result of `fault` also affects the other MIG devices or partitions of
  /// the same card.
  [[nodiscard]] virtual bool fault_affects_card() const { return true; }
  /// Returns the number of uncorrected ECC errors since the driver was loaded.
  [[nodiscard]] virtual std::optional<std::size_t> uncorrected_errors() { return std::nullopt; }

  /// Describes the fault if `uncorrected_errors` has risen above `before`. Otherwise returns an
  /// empty string.
  [[nodiscard]] std::string errors_since(std::optional<std::size_t> before);
};

/// Opens the probe for the GPU's vendor. Throws `Error` if the driver that found the GPU no longer
/// answers at all.
[[nodiscard]] std::unique_ptr<Probe> open_probe(const Gpu& gpu);

/// Returns the text "in the compute mode Prohibited, ...", with the command that resets the mode.
[[nodiscard]] std::string describe_prohibition(const Gpu& gpu);

/// Returns text such as "process 12 (python)" or "processes 12 (python), 14".
[[nodiscard]] std::string describe_processes(const std::vector<pid_t>& pids);

}  // namespace heddle::gpu
