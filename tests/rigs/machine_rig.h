#pragma once

#include <string>

#include "rigs/gpu_project.h"

namespace heddle::test {

/// A project on a machine of its own: from `enter` on, this process has a private network, /run and
/// /dev. There it has two AMD render nodes, which only `kRenderGroup` may open, and two NVIDIA
/// nodes.
class MachineRig : public testing::Test, public GpuProject {
 protected:
  static constexpr int kUser = 61001;
  static constexpr int kRenderGroup = 61777;

  /// Skips the test unless this is root.
  void SetUp() override;
  void TearDown() override;

  /// podman, with the images localhost/busybox and localhost/debian and the CDI devices GPU-a and
  /// GPU-b. Skips the test if the images are missing.
  void start_podman();
  /// Docker's engine, with localhost/busybox. `engine` then runs that.
  void start_docker();
  /// From now on `heddle` runs as an ordinary user of the render group, who owns the project. With
  /// `rootless_podman`, that user has a podman of their own, with localhost/busybox.
  void become_user(bool rootless_podman);

  /// Declares a gfx1151 and a gfx1201 for the render nodes 128 and 129.
  void declare_amd(std::string_view more = "") const;
  /// `heddle run`, with the trace mounted and known.
  [[nodiscard]] static std::string run_command(const std::string& flags = "");
  [[nodiscard]] Outcome run(const std::string& flags = "") const;
  /// The containers, and the networks of jobs, that the engine has.
  [[nodiscard]] std::string leftovers() const;

  /// Without a space in its path, for the engines' own files.
  std::string rig;
  std::string engine = "podman";

 private:
  std::unique_ptr<Background> dockerd_;
};

}  // namespace heddle::test
