#include "rigs/machine_rig.h"
#include "support/os/sockets.h"

namespace heddle::test {
namespace {

using testing::AllOf;

/// For root, and for an ordinary user.
class Sandbox : public MachineRig, public testing::WithParamInterface<bool> {
 protected:
  [[nodiscard]] Outcome run_as_user_or_root(const std::string& flags = "") {
    if (GetParam() && !std::exchange(is_user_, true)) become_user(false);
    return run(flags);
  }

  /// Each line of `script` must succeed.
  void expect_success(const std::string& script, const std::string& flags = "",
                      const std::string& label = "ubuntu-latest") {
    write_job(label, "\n- uses: actions/checkout@v4\n- run: |\n    set -x" +
                         replace_all(script, "\n", "\n    "));
    const auto outcome = run_as_user_or_root(flags);
    EXPECT_EQ(outcome.code, 0) << outcome.log();
  }

 private:
  bool is_user_ = false;
};

TEST_P(Sandbox, AJobWritesOnlyItsOwnFoldersAndSeesNoneOfTheUsers) {
  write("../home/.ssh/id_ed25519", "key");
  write(".secrets", "TOKEN=walnut");
  write("tracked", "");
  environment["REAL_HOME"] = path("../home");
  environment["PROJECT"] = path();
  write_file("/run/of-the-machine", "");
  expect_success(R"sh(
touch new "$HOME/new" /tmp/new /dev/shm/new "$RUNNER_TEMP/new" "$RUNNER_TOOL_CACHE/new"
test -e tracked -a ! -e .secrets -a "$HOME" != "$REAL_HOME"
test ! -e "$REAL_HOME/.ssh" -a ! -e "$REAL_HOME/.local/state" -a ! -e "$PROJECT/.secrets" -a ! -e /run/of-the-machine
if touch /etc/new || touch /usr/new || mount -o remount,rw /; then exit 1; fi
test "$(getent passwd "$(id -u)" | cut -d : -f 6)" = "$HOME"
grep -q 'CapEff:.0*$' /proc/self/status
test "$(ls /proc | grep -c '^[0-9]')" -lt 8
if grep -a walnut /proc/1/environ || head -c1 /proc/1/maps | grep . || ls /proc/1/fd/0; then exit 1; fi
rm -rf "$REAL_HOME"/.ssh "$PROJECT" || true; kill -KILL -1 || true)sh");
  EXPECT_TRUE(exists(path("../home/.ssh/id_ed25519")) && exists(path("tracked")));
  EXPECT_FALSE(exists("/dev/shm/new") || exists(path("../home/new")));
}

TEST_P(Sandbox, AWriteToAHiddenFolderFails) {
  environment["REAL_HOME"] = path("../home");
  environment["PROJECT"] = path();
  write(".secrets", "TOKEN=walnut");
  expect_success(R"sh(
for folder in "$REAL_HOME" "$REAL_HOME/.cache/heddle" "$PROJECT" /home /root; do
  if mkdir -p "$folder/results"; then exit 1; fi
done)sh");
  expect_success("\ntouch made; if echo lost > .secrets; then exit 1; fi", "--bind");
  expect_success("\ntouch \"$REAL_HOME/made\"", "--mount ~");
  EXPECT_TRUE(exists(path("made")) && exists(path("../home/made")));
}

TEST_P(Sandbox, TemporaryFoldersAreOnTheWorkspacesDiskAndEndWithTheJob) {
  for (int run = 0; run < 2; ++run) {
    expect_success(R"sh(
test "$(stat -c %d:%a /tmp /var/tmp | uniq)" = "$(stat -c %d .):1777"
mkdir /tmp/left-over /var/tmp/left-over)sh",
                   "--reuse");
  }
  EXPECT_EQ(shell("find ~ -name left-over"), "");
}

TEST_P(Sandbox, TheMachinesPasswordsAndKeysCannotBeRead) {
  shell(R"sh(mount -t tmpfs -o mode=755 none /usr/local/etc; cd /usr/local/etc; echo open > open
mkdir -m 700 keys; echo walnut | tee keys/key > token; chmod 600 token)sh");
  expect_success(R"sh(
grep open /usr/local/etc/open && grep root /etc/passwd
for file in /etc/shadow /etc/gshadow /etc/ssh/*_key /usr/local/etc/token /usr/local/etc/keys/key; do
  if cat $file > /dev/null; then exit 1; fi
done)sh");
}

TEST_P(Sandbox, MountsOpenMoreButNoSecretFileOrSocket) {
  write("../data/set", "weights");
  write("../results/.keep", "");
  write(".secrets", "TOKEN=walnut");
  environment["TOP"] = path("..");
  shell("mount -t tmpfs -o mode=777 none /mnt");
  const Fd agent = listen_at("/mnt/agent");
  environment["SSH_AUTH_SOCK"] = "/mnt/agent";
  expect_success(R"sh(
grep weights "$TOP/data/set" && touch "$TOP/results/made" made-in-the-tree
if touch "$TOP/data/new" || grep walnut .secrets || test -S /mnt/agent -o -n "$SSH_AUTH_SOCK"; then exit 1; fi)sh",
                 "--bind --mount ../data:ro --mount ../results");
  EXPECT_TRUE(exists(path("../results/made")) && exists(path("made-in-the-tree")));
  EXPECT_EQ(run("--mount ../nowhere").code, 2);
}

TEST_P(Sandbox, LinksThatAJobLeavesLeadHeddleNowhereElse) {
  write("../home/private", "NAME=walnut\n");
  write("file", "");
  environment["PRIVATE"] = path("../home/private");
  write_steps(R"yaml(
- uses: actions/checkout@v4
- run: |
    git config core.fsmonitor "echo ran >> '$PRIVATE'"
    ln -sf "$PRIVATE" file; ln -s "$PRIVATE" link; ln -sf "$PRIVATE" "$GITHUB_ENV"
- run: echo "[$NAME] [${{ hashFiles('link') }}]" >> "$TRACE"
- {uses: actions/checkout@v4, with: {clean: false}}
- {uses: actions/upload-artifact@v4, with: {path: link}})yaml");
  EXPECT_EQ(run_as_user_or_root().code, 0);
  EXPECT_THAT(trace(), ElementsAre("[] []"));
  EXPECT_EQ(shell("cat ~/private"), "NAME=walnut");
  EXPECT_EQ(shell("heddle artifacts -o ../got &> /dev/null; grep -rl walnut ../got || true"), "");
}

TEST_P(Sandbox, ToolsUnderTheHomeFolderKeepWorking) {
  write("../home/.cargo/bin/cargo",
        "#!/bin/sh\nexec \"$HOME/.rustup/toolchains/stable/bin/cargo\"\n");
  write("../home/.cargo/credentials.toml", "token");
  write("../home/.rustup/toolchains/stable/bin/cargo", "#!/bin/sh\necho cargo\n");
  write("../home/conda/conda-meta/history", "");
  write("../home/conda/envs/gpu/data", "conda\n");
  write("../home/conda/bin/conda", "#!/bin/sh\ncat \"$(dirname \"$0\")/../envs/gpu/data\"\n");
  write("../home/.local/pipx/ruff/pyvenv.cfg", "");
  write("../home/.local/pipx/ruff/bin/ruff", "#!/bin/sh\necho ruff\n");
  write("../home/.local/share/keyrings/login", "");
  shell("mkdir ~/.local/bin && ln -s ../pipx/ruff/bin/ruff ~/.local/bin/ruff");
  const auto home = environment["REAL_HOME"] = path("../home");
  environment["PATH"] =
      cat(home, "/.cargo/bin:", home, "/conda/bin:", home, "/.local/bin:", environment["PATH"]);
  expect_success(R"sh(
{ cargo; conda; ruff; } >> "$TRACE"
test ! -e "$REAL_HOME/.cargo/credentials.toml" -a ! -e "$REAL_HOME/.local/share"
mkdir -p ~/.rustup/toolchains/nightly ~/.cargo/bin ~/.local/lib && cp /bin/true ~/.cargo/bin/installed && installed
tar --owner 1234 -cf own.tar /etc/passwd && tar -xf own.tar)sh");
  EXPECT_THAT(trace(), ElementsAre("cargo", "conda", "ruff"));
}

TEST_P(Sandbox, GitWorksInALinkedWorktreeUnderBind) {
  write_steps("\n- run: git log -1 --format=%s >> \"$TRACE\"");
  commit();
  shell("git worktree add -q ../linked");
  EXPECT_EQ(run_as_user_or_root("--bind -C ../linked").code, 0);
  EXPECT_THAT(trace(), ElementsAre("work"));
}

TEST_P(Sandbox, OnlyTheLeasedGpusDevicesAreThere) {
  const std::string show = R"sh(
echo $(ls /dev/dri/* /dev/kfd /dev/nvidia* 2>&-) "[$CUDA_VISIBLE_DEVICES]" >> "$TRACE")sh";
  configure(
      "hosts: {local: {gpus: [{id: renderD128, arch: gfx1151}, {id: renderD129, arch: gfx1201}, "
      "{id: GPU-a, model: T4, device: /dev/nvidia0}, {id: GPU-b, model: L4, device: "
      "/dev/nvidia1}]}}");
  for (const char* label : {"ubuntu-latest", "l4"}) expect_success(show, "", label);
  expect_success(show + "\nhead -c1 /dev/dri/renderD129", "", "gfx1201");
  EXPECT_THAT(trace(), ElementsAre("[]", "/dev/nvidia-uvm /dev/nvidia1 /dev/nvidiactl [0]",
                                   "/dev/dri/renderD129 /dev/kfd [0]"));
}

INSTANTIATE_TEST_SUITE_P(Users, Sandbox, testing::Bool(),
                         [](const auto& each) { return each.param ? "ordinary" : "root"; });

using SandboxFaults = MachineRig;

TEST_F(SandboxFaults, WhereItCannotStartTheJobHasNoHostAndTheCauseIsNamed) {
  write_steps("\n- run: echo ran >> \"$TRACE\"");
  write("../bin/bwrap",
        "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n");
  shell(
      "mount -t tmpfs none /proc/sys/kernel && echo 1 > "
      "/proc/sys/kernel/apparmor_restrict_unprivileged_userns");
  const auto outcome = run();
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("AppArmor denies"), HasSubstr("--isolation none")));
  EXPECT_THAT(heddle("doctor").out, HasSubstr("heddle doctor --apparmor-profile"));
  EXPECT_EQ(heddle("doctor --apparmor-profile").out,
            read_file(source_path("packaging/apparmor-bwrap"), kMebibyte));
  EXPECT_THAT(trace(), IsEmpty());
  for (const char* flags : {"--isolation none", "-P ubuntu-latest=-self-hosted"})
    EXPECT_EQ(run(flags).code, 0);
}

TEST_F(SandboxFaults, AJobThatWaitedGetsItsGpuOrIsCancelledWithoutATrace) {
  configure("hosts: {local: {gpus: [{id: renderD129, arch: gfx1201}]}}");
  write_job("gpu", "\n- {if: always(), run: 'echo /dev/dri/* $HEDDLE_GPUS >> \"$TRACE\"'}");
  const Background holder(*this, "heddle lease -- sh -c 'echo holding; await end'");
  holder.await("holding");
  Background cancelled(*this, run_command());
  Background patient(*this, run_command());
  for (const auto* each : {&cancelled, &patient}) each->await("waiting for 1 GPU");
  cancelled.signal(SIGINT);
  EXPECT_EQ(cancelled.finish(), 130);
  go("end");
  EXPECT_EQ(patient.finish(), 0) << patient.log();
  EXPECT_THAT(trace(), ElementsAre("/dev/dri/renderD129 renderD129"));
  EXPECT_EQ(shell("find ~/.cache/heddle/work -name _temp"), "");
}

TEST_F(SandboxFaults, SudoIsSpottedBeforeTheJobStarts) {
  write(".github/actions/setup/action.yml",
        "runs:\n  using: composite\n  steps:\n    - {name: Install, shell: bash, if: false, run: "
        "'cd x && sudo -E make install'}\n");
  write_steps(
      "\n- uses: actions/checkout@v4\n- run: 'echo no sudo here # sudo'\n- uses: "
      "./.github/actions/setup");
  const auto out = run().out;
  const auto at = [&](const char* text) { return out.find(text); };
  EXPECT_THAT(out, HasSubstr("calls sudo (.github/actions/setup/action.yml:4)"));
  EXPECT_TRUE(at("--isolation container") < at("--skip-step Install;") &&
              at("--skip-step Install;") < at("--isolation none") &&
              at("--isolation none") < at("==>"))
      << out;
  for (const char* flags : {"--skip-step Install", "--isolation none"})
    EXPECT_THAT(run(flags).out, Not(HasSubstr("calls sudo")));
}

TEST_F(SandboxFaults, TheDoctorTriesAGpuInEachKindOfIsolation) {
  start_podman();
  if (IsSkipped()) return;
  configure(
      "hosts: {local: {runner-base: localhost/busybox, gpus: [{id: renderD129, arch: gfx1201}]}}");
  EXPECT_THAT(heddle("doctor").out, AllOf(HasSubstr("works, and opens renderD129"),
                                          HasSubstr("podman works, and opens renderD129")));
  shell("chown 1:1 /dev/dri/renderD129");
  EXPECT_THAT(heddle("doctor").out, HasSubstr("cannot open renderD129"));
}

}  // namespace
}  // namespace heddle::test
