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

/// A process on a GPU. The driver may number it in another namespace, so the pid is only to show.
struct Client {
  pid_t pid = 0;
  std::optional<std::size_t> memory;
  /// False for a desktop's programs, also those that compute a little, and for the MPS server.
  bool computes = true;
};

struct Occupancy {
  std::optional<std::size_t> memory_used;
  std::vector<Client> clients;
  /// False where memory can stay in use, or be used unseen, with nothing wrong.
  bool accounts_for_memory = true;
  /// The pid of NVIDIA's MPS server, if one is among the clients.
  std::optional<pid_t> mps_server;
  /// Why `clients` may lack other people's processes; empty if it has them all.
  std::string why_unseen;

  /// The pids of the clients that compute.
  [[nodiscard]] std::vector<pid_t> workers() const;
  /// The memory in use, less what `clients` are known to have.
  [[nodiscard]] std::optional<std::size_t> unlisted_memory() const;
  /// The memory in use that no process answers for; nothing if that cannot be told.
  [[nodiscard]] std::optional<std::size_t> unowned_memory() const;
};

/// What the GPU does not report is left empty.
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
  /// From now on, errors count as faults. Those of the past were someone else's to judge.
  virtual void watch_for_errors(const protocol::XidSettings& /*xids*/) {}
  /// Why the GPU is not fit for work; empty if nothing is known against it.
  [[nodiscard]] virtual std::string fault() { return {}; }
  /// What `fault` has come across that is no evidence against the hardware.
  [[nodiscard]] virtual Strings warnings() const { return {}; }
  /// Whether that fault also concerns the other MIG devices or partitions of its card.
  [[nodiscard]] virtual bool fault_is_the_cards() const { return true; }
  /// Since the driver was loaded.
  [[nodiscard]] virtual std::optional<std::size_t> uncorrected_errors() { return std::nullopt; }

  /// A fault, if `uncorrected_errors` has risen from `before`.
  [[nodiscard]] std::string errors_since(std::optional<std::size_t> before);
};

/// Throws `Error` if the driver that found the GPU no longer answers at all.
[[nodiscard]] std::unique_ptr<Probe> open_probe(const Gpu& gpu);

/// "in the compute mode Prohibited, ...", with the remedy.
[[nodiscard]] std::string describe_prohibition(const Gpu& gpu);

/// "process 12 (python)", "processes 12 (python), 14".
[[nodiscard]] std::string describe_processes(const std::vector<pid_t>& pids);

}  // namespace heddle::gpu
