#pragma once

#include <string>
#include <vector>

#include "rigs/paths.h"
#include "rigs/project.h"

namespace heddle::test {

/// A command that runs beside the test. It is killed if the test does not wait for it.
class Background {
 public:
  /// `script` is for bash, and may call `heddle`.
  Background(const Project& project, const std::string& script);
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  ~Background();

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Standard output and standard error, so far.
  [[nodiscard]] std::string log() const;
  /// Waits until the log has `text`, and throws if that takes too long.
  void await(const std::string& text) const;
  void signal(int number) const;
  int finish();

 private:
  std::string log_path_;
  pid_t pid_;
};

/// A project on a machine with made-up GPUs. Its scripts can call `heddle`, and `await FILE`, which
/// waits until `go(FILE)`.
class GpuProject : public Project {
 public:
  GpuProject();

  void configure(std::string_view settings) const {
    write("../home/.config/heddle/config.yml", settings);
  }
  /// H100s called GPU-a, GPU-b, ... in the settings. `more` are further lines of `hosts.local`.
  void declare(int count, std::string_view more = "") const;

  /// The same in the stand-in for NVML, whose folder scripts know as `$NVML_STAND_IN`.
  void install_nvidia(int count, std::string_view driver = "current");
  void set_nvml(std::string_view file, std::string_view content) const {
    write(cat("../nvml/", file), cat(content, '\n'));
  }
  /// A tree of ../shared/fixtures/kfd, as /sys/class/kfd/kfd under "../sys".
  void install_amd(std::string_view fixture);

  /// A workflow of one job, "test", on this label.
  void write_job(std::string_view label, std::string_view steps) const;
  void go(std::string_view file) const { write(cat("../home/", file), ""); }

  /// One field of each GPU of `heddle gpus --json`.
  [[nodiscard]] Strings gpus(std::string_view field) const;
  /// The records of one type in the journal of the latest run.
  [[nodiscard]] std::vector<expr::Value> records(std::string_view type) const;
};

/// Whether a process with this pid, as text, is still running.
[[nodiscard]] bool is_running(const std::string& pid);

}  // namespace heddle::test

#define SKIP_WITHOUT_NVML_STAND_IN()                                                     \
  if (!heddle::exists(heddle::test::built_path("tests/nvml-current/libnvidia-ml.so.1"))) \
  GTEST_SKIP() << "skipped: there is no nvml.h, and no conda to get cuda-nvml-dev with"
