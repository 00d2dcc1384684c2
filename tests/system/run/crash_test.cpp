// Kills heddle's processes after each record of a run's journal, and looks for what is left.

#include <iostream>

#include "rigs/fleet_rig.h"

namespace heddle::test {
namespace {

constexpr std::string_view kHelpers =
    "remote-proxy instance-supervisor remote-agent steps file-server";

class Crash : public FleetRig, public testing::WithParamInterface<std::string> {
 protected:
  /// tfhe-gpu-validation.yml, with stand-ins for all that it installs and calls.
  void use_tfhe() {
    write_workflow(read_file(shared_path("pipelines/tfhe-gpu-validation.yml"), kMebibyte));
    const auto action = [](std::string_view inputs, std::string_view word) {
      return cat("inputs: {", inputs,
                 "}\nruns: {using: composite, steps: [{shell: bash, run: echo ", word,
                 " >> \"$TRACE\"}]}\n");
    };
    write(".github/actions/gpu_setup/action.yml",
          action("cuda-version: {}, gcc-version: {}, github-instance: {}", "setup"));
    write("../rust/action.yml", action("toolchain: {}", "rust"));
    write("../slack/action.yml", action("", "slack"));
    for (const char* name : {"sudo", "valgrind"}) write(cat("../bin/", name), "#!/bin/sh\n");
    write("../bin/find", "#!/bin/sh\n[ \"$1\" = /usr ] || exec /usr/bin/find \"$@\"\n");
    write("../bin/make",
          "#!/bin/sh\nsetsid sleep 1000 &\necho \"make $1 $HEDDLE_GPUS\" >> \"$TRACE\"; sleep "
          "0.05\n");
    commit();
    configure(cat("providers: {hyperstack: {", install_provider(), "}}\n"));
    command_ =
        "run workflow_dispatch -s JOB_SECRET=hazel-5521 --local-repository "
        "dtolnay/rust-toolchain@e97e2d8cc328f1b50210efc529dca0028893a2d9=../rust "
        "--local-repository "
        "rtCamp/action-slack-notify@e31e87e03dd19038e411e38ae27cbad084a90661=../slack";
  }

  /// A Slurm job, and beside it a job with a lease and a container on an SSH host.
  void use_hosts() {
    start_slurm();
    configure(cat("hosts: {cluster: {slurm: {}, labels: batch, isolation: none}, ",
                  start_host("lab", "gpus: [{id: GPU-a, model: H100, device: /dev/nvidia0}]"),
                  "}\n"));
    write_workflow(R"yaml(on: push
jobs:
  batch: {runs-on: batch, steps: [run: sleep 1000 & sleep 0.3]}
  boxed: {runs-on: h100, container: localhost/busybox, steps: [run: sleep 1000 & sleep 0.3]}
)yaml");
    command_ = "run";
  }

  Outcome run_whole() const { return heddle(command_); }

  /// `left` names what else must be gone.
  void crash_at_each_record(const std::function<std::string()>& left) {
    int record = 1;
    for (; crash_after(record); ++record) {
      // Only when every process has been killed is nobody left to clean up.
      if (GetParam() == "all" || GetParam() == "helper") {
        ASSERT_TRUE(eventually([&] { return heddle("recover").code == 0; }))
            << heddle("recover").log();
      }
      ASSERT_TRUE(eventually([&] { return remains().empty(); })) << "record " << record << ":\n"
                                                                 << remains() << log_;
      ASSERT_EQ(left(), "") << "record " << record << '\n' << log_;
    }
    EXPECT_GT(record, 15);
    std::cout << "crash points: " << record - 1 << '\n';
  }

 private:
  /// False if the run has fewer records.
  bool crash_after(int record) {
    const auto trap = rig + "/trap";
    Background run(
        *this, cat("env LD_PRELOAD=", shell_quote(built_path("tests/libjournal_trap.so")), " TRAP=",
                   trap, " TRAP_AT=", record, ' ', shell_quote(program_path()), ' ', command_));
    const auto launcher = inspect_process(run.pid()).value_or(ProcessInfo());
    EXPECT_TRUE(eventually([&] { return exists(trap) || !is_running(cat(launcher.pid)); }));
    if (!exists(trap)) {
      EXPECT_EQ(run.finish(), 0) << run.log();
      return false;
    }
    const auto& victim = GetParam();
    if (victim == "launcher") send_signal(launcher, SIGKILL);
    if (victim == "coordinator")
      send_signal(inspect_process(std::stoi(read_attribute(trap))).value_or(ProcessInfo()),
                  SIGKILL);
    const auto helpers = words(kHelpers);
    if (victim == "helper")
      signal_all(helpers[static_cast<std::size_t>(record) % helpers.size()], SIGKILL);
    if (victim == "worker") kill_at_once(words("job-supervisor remote-worker"));
    if (victim == "all")
      kill_at_once(words(cat("run job-supervisor remote-worker recovery ", kHelpers)));
    remove_tree(trap);
    const int code = run.finish();
    log_ = run.log();
    EXPECT_TRUE(code != 0 || victim == "worker" || victim == "helper") << log_;
    return true;
  }

  /// None gets to see another die.
  void kill_at_once(const Strings& roles) const {
    std::vector<ProcessInfo> victims;
    for (const auto& role : roles) {
      for (const auto& process : processes(role))
        send_signal(victims.emplace_back(process), SIGSTOP);
    }
    for (const auto& process : victims) send_signal(process, SIGKILL);
  }

  std::string command_;
  std::string log_;
};

class Tfhe : public Crash {};

TEST_F(Tfhe, RunsUnchangedOnAnInstance) {
  SKIP_WITHOUT_SHARED_DATA();
  use_tfhe();
  const auto outcome = run_whole();
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(trace(), ElementsAre("start single-h100", "setup", "rust",
                                   "make test_high_level_api_gpu_valgrind GPU-a,GPU-b", "stop"));
  EXPECT_THAT(outcome.log(), Not(HasSubstr("hazel-5521")));
  expect_no_remains();
}

TEST_F(Tfhe, EndsInAFindingOfTheRealValgrind) {
  SKIP_WITHOUT_SHARED_DATA();
  write("backend/src/keys.c", R"c(#include <stdlib.h>
int main(void) {
  char* key = malloc(8);
  key[8] = 1;
  free(key);
}
)c");
  write("Makefile",
        "test_high_level_api_gpu_valgrind:\n\tcc -g -o keys backend/src/keys.c\n"
        "\tvalgrind --leak-check=full --error-exitcode=1 ./keys 2>&1\n");
  use_tfhe();
  shell("rm ../bin/make ../bin/valgrind");
  const auto outcome = run_whole();
  EXPECT_EQ(outcome.code, 1) << outcome.log();
  EXPECT_THAT(outcome.log(), HasSubstr("backend/src/keys.c:4"));
  EXPECT_EQ(
      shell(
          R"sh("$HEDDLE" show --json | jq -r '.jobs[].findings[]? | "\(.kind) \(.file):\(.line)"')sh"),
      "invalid-write backend/src/keys.c:4");
  EXPECT_THAT(trace(), testing::Contains("stop"));
  expect_no_remains();
}

TEST_P(Crash, OfTfheLeavesNothing) {
  SKIP_WITHOUT_SHARED_DATA();
  use_tfhe();
  crash_at_each_record([] { return ""; });
}

TEST_P(Crash, OfSlurmAndSshJobsLeavesNothing) {
  start_podman();
  if (IsSkipped()) return;
  use_hosts();
  write("../lab.yml", "hosts: {local: {gpus: [{id: GPU-a}]}}\n");
  crash_at_each_record([&] {
    return leftovers() +
           shell(
               R"sh(HEDDLE_LOCK_DIR=$RIG/lab/locks heddle gpus --config ../lab.yml --json | jq -r '.[].state | select(. != "free")')sh");
  });
}

INSTANTIATE_TEST_SUITE_P(Killing, Crash,
                         testing::Values("launcher", "coordinator", "worker", "helper", "all"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace heddle::test
