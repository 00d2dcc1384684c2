#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "rigs/machine_rig.h"
#include "support/os/process_tree.h"

namespace heddle::test {

/// A project with other machines around it: real sshds and a real Slurm. None of them sees the
/// project, its home folder or its remotes. Steps there can call the programs of "../bin", write to
/// `$TRACE`, and `gate NAME` to wait for `open_gate`.
class FleetRig : public MachineRig {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Returns its entry for `hosts`, with `more` among its keys. Its jobs are unconfined unless
  /// `more` says otherwise.
  std::string start_host(const std::string& name, std::string_view more = "");
  /// As by a power cut.
  void stop_host(const std::string& name) const { daemons_.at(name)->signal(SIGKILL); }
  /// The folder that has a host's "home", "locks" and "etc".
  [[nodiscard]] std::string folder_of(const std::string& name) const { return rig + '/' + name; }
  void start_slurm();
  /// Returns the keys of a provider that starts an sshd with two H100s for each instance. It adds
  /// "start PROFILE" and "stop" to the trace, and first runs "../bin/on-start" or "../bin/on-stop".
  [[nodiscard]] std::string install_provider() const;

  void open_gate(std::string_view name) const { write(cat("../gates/", name), ""); }
  /// Of the provider's instances.
  [[nodiscard]] Strings instances() const { return list_directory(rig + "/cloud"); }
  /// The living processes that runs have started, on any of the machines. With `role`, those of
  /// heddle's that have it.
  [[nodiscard]] std::vector<ProcessInfo> processes(std::string_view role = "") const;
  void signal_all(std::string_view role, int signal) const;
  /// Whatever runs have left, a line each: processes, instances, Slurm jobs, records and scripts.
  [[nodiscard]] std::string remains() const;
  void expect_no_remains() const;

 private:
  void launch(const std::string& name, const std::string& command, const std::string& when_up);
  /// For sshd-rig.sh.
  [[nodiscard]] std::string host_variables() const;

  std::map<std::string, std::unique_ptr<Background>> daemons_;
};

}  // namespace heddle::test
