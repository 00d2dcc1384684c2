// A trusted job's containers get no more than the sandbox would give it.

#include "rigs/machine_rig.h"
#include "support/os/sockets.h"

namespace heddle::test {
namespace {

using testing::AllOf;

/// For each engine: "podman", "rootless" or "docker". /mnt is a disk of the test's own.
class ContainerLimits : public MachineRig, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    MachineRig::SetUp();
    if (IsSkipped()) return;
    shell(
        R"sh(chmod 666 "$TRACE"; mount -t tmpfs none /mnt; mkdir -m 777 /mnt/data /mnt/out /mnt/data/disk
mount -t tmpfs none /mnt/data/disk; echo weights > /mnt/data/set; printf 'OF_FILE=file\nA_TOKEN\nA_*' > /mnt/data/env)sh");
    if (GetParam() == "podman") start_podman();
    if (GetParam() == "docker") start_docker();
    if (GetParam() == "rootless") become_user(true);
  }

  void write_container_job(std::string_view options, std::string_view script,
                           std::string_view keys = "") const {
    write_workflow(cat("on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    ", keys,
                       "\n    container:\n      image: localhost/busybox\n      options: ", options,
                       "\n    steps:\n      - run: |\n          exec >> \"$TRACE\"",
                       replace_all(script, "\n", "\n          "), '\n'));
  }
};

TEST_P(ContainerLimits, AVolumeIsReadOnlyUnlessAMountOpensIt) {
  const Fd agent = listen_at("/mnt/data/agent");
  overlay(environment,
          {{"A_NAME", "name"}, {"A_TOKEN", "walnut"}, {"ftp_proxy", "ftp://a:b@proxy.test"}});
  write(".secrets", "TOKEN=walnut");
  write_container_job(
      "-v /mnt/data:/a:rw --mount type=bind,src=/mnt/data,dst=/b --volume=/mnt/out:/mnt/out "
      "-v/mnt/out/made:/c -v /mnt/out:/d:ro -v shared:/e -v /mnt/missing:/f --env-file "
      "/mnt/data/env -e A_TOKEN -e "
      "A_*",
      R"sh(
echo $(cat /a/set /b/set /e/made) $OF_FILE $A_NAME $A_TOKEN $ftp_proxy $(cat /__w/project/project/.secrets) $(find /a -type s -exec test -S {} \; -print)
echo $(for at in /a /a/disk /b /mnt/out /c /d /e /f; do touch $at/new 2>&- && echo $at; done))sh",
      R"(services: {maker: {image: localhost/busybox, volumes: ["shared:/v", "/mnt/data:/data"], )"
      R"(command: "sh -c 'touch /data/new; echo made > /v/made; sleep 99'", )"
      R"(options: --health-cmd 'test -s /v/made' --health-interval 1s --health-retries 60}})");
  const auto outcome = run("--mount /mnt/out --bind");
  EXPECT_THAT(trace(), ElementsAre("weights weights made file name", "/mnt/out /c /e"))
      << outcome.log();
  EXPECT_THAT(outcome.out, HasSubstr("the volume \"/mnt/data\" is read-only"));
  EXPECT_EQ(shell("find /mnt -name new | sort"), "/mnt/out/made/new\n/mnt/out/new");
  EXPECT_EQ(leftovers() + shell(engine + " volume ls --quiet"), "");
}

TEST_P(ContainerLimits, PrivilegesAreLeftOutUnlessTheOwnerAllowsThem) {
  write_container_job(
      "--privileged --device /dev/nvidia-uvm/../net/tun --device=/dev/net/tun --cap-add "
      "sys_ptrace,CAP_NET_ADMIN --security-opt seccomp=unconfined --ipc=host --pid host "
      "--network host --shm-size 1m",
      R"sh(
caps=0x$(sed -n 's/^CapEff:.//p' /proc/self/status)
echo ptrace=$((caps >> 19 & 1)) net=$((caps >> 12 & 1)) admin=$((caps >> 21 & 1)) $(ls /dev/net/tun /dev/kfd 2>&-)
echo $(grep ^Seccomp: /proc/self/status) $(cat /proc/1/comm) $(ls /dev/shm) $(($(df /dev/shm | awk 'END {print $2}') > 100000))
readlink /proc/self/ns/net)sh");
  declare_amd();
  shell("touch /dev/shm/of-the-host");
  const auto network = shell("readlink /proc/self/ns/net");
  const auto outcome = run();
  EXPECT_THAT(trace(), ElementsAre("ptrace=1 net=0 admin=0", "Seccomp: 0 heddle 1", network))
      << outcome.log();
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("\"--privileged\" is left out"),
                                 HasSubstr("\"--cap-add=CAP_NET_ADMIN\" is left out")));

  shell(
      ": > \"$TRACE\"; sed -i 's|local: {|&allowed-container-options: [--cap-add=NET_ADMIN, "
      "--device /dev/net/tun], |' ~/.config/heddle/config.yml");
  const auto allowed = run();
  EXPECT_THAT(trace(), testing::Contains("ptrace=1 net=1 admin=0 /dev/net/tun")) << allowed.log();
}

INSTANTIATE_TEST_SUITE_P(Engines, ContainerLimits, testing::Values("podman", "rootless", "docker"),
                         [](const auto& each) { return each.param; });

class RefusedVolumes : public ContainerLimits {};

TEST_P(RefusedVolumes, HiddenFoldersAndSocketsAreRefusedInEverySpelling) {
  const Fd socket = listen_at("/mnt/engine.sock");
  write("../home/.ssh/key", "KEY=walnut");
  shell("ln -s ~/.ssh /mnt/link");
  const auto home = path("../home");
  for (const auto& options :
       {cat("-v \"", home, "/.ssh:/x:ro\""), cat("--volume \"", path(".."), ":/x\""),
        cat("--mount \"type=bind,source=", path(), ",target=/x\""),
        cat("--env-file \"", home, "/.ssh/key\""), cat("-v /mnt/link:/x"), cat("-v /:/x"),
        cat("-v /mnt/engine.sock:/x"), cat("-v /run:/x"), cat("-v ./proc:/x"),
        cat("-v /etc/shadow:/x"), cat("-v \"", home, "/missing:/x\"")}) {
    write_container_job(options, "\necho ran");
    const auto outcome = run();
    EXPECT_EQ(outcome.code, 1) << options;
    EXPECT_THAT(outcome.out, HasSubstr("is refused")) << options;
  }
  write_container_job("--init", "\necho ran",
                      "services: {db: {image: localhost/busybox, volumes: ['/mnt/link:/x']}}");
  EXPECT_THAT(run().out, HasSubstr("is refused"));
  EXPECT_THAT(trace(), IsEmpty());

  write_container_job("-v /mnt/engine.sock:/socket -v /etc:/x",
                      "\ntest -S /socket && echo $(cat /x/shadow) $(grep -c ^root: /x/passwd)");
  const auto outcome = run("--mount /mnt/engine.sock");
  EXPECT_THAT(trace(), ElementsAre("1")) << outcome.log();
}

INSTANTIATE_TEST_SUITE_P(Engines, RefusedVolumes, testing::Values("podman"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace heddle::test
