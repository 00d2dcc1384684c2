#include "rigs/fleet_rig.h"

#include <unistd.h>

#include <algorithm>

#include "support/base/digest.h"

namespace heddle::test {

void FleetRig::SetUp() {
  MachineRig::SetUp();
  if (IsSkipped()) return;
  if (!exists("/usr/sbin/sshd") || !exists("/usr/sbin/slurmd"))
    GTEST_SKIP() << "skipped: sshd or Slurm is not installed";
  environment["RIG_MARK"] = random_token();
  environment["RIG_HIDES"] = cat(path(), '\n', path("../home"), '\n', path("../remotes"));
  environment["GATES"] = path("../gates");
  environment["SCRIPTS"] = source_path("scripts");
  for (const char* folder : {"../remotes", "../gates"}) make_directories(path(folder));
  write("../bin/gate", "#!/bin/sh\nuntil [ -e \"$GATES/$1\" ]; do sleep 0.02; done\n");
}

void FleetRig::TearDown() {
  for (const auto& [name, daemon] : daemons_) stop_host(name);
  daemons_.clear();
  if (!rig.empty()) signal_all("", SIGKILL);
  MachineRig::TearDown();
}

void FleetRig::launch(const std::string& name, const std::string& command,
                      const std::string& when_up) {
  (daemons_[name] = std::make_unique<Background>(*this, "env -u RIG_MARK " + command))
      ->await(when_up);
}

std::string FleetRig::host_variables() const {
  Strings variables;
  for (const auto& name : words("PATH TRACE GATES RIG_MARK DOCKER_HOST HEDDLE_KFD_DIR "
                                "HEDDLE_NVML_LIBRARY CONTAINERS_CONF CONTAINERS_STORAGE_CONF")) {
    if (environment.contains(name))
      variables.push_back(shell_quote(cat(name, '=', lookup(environment, name))));
  }
  return join(variables, " ");
}

std::string FleetRig::start_host(const std::string& name, std::string_view more) {
  launch(name,
         cat("\"$SCRIPTS/sshd-rig.sh\" ", folder_of(name), " 127.0.1.", daemons_.size() + 1, ' ',
             host_variables()),
         "Server listening");
  return cat(name, ": {ssh: ", name, ", ssh-args: [-F, ", folder_of(name), "/config]",
             contains(more, "isolation") ? "" : ", isolation: none", more.empty() ? "" : ", ", more,
             '}');
}

void FleetRig::start_slurm() {
  environment["SLURM_CONF"] = folder_of("slurm") + "/slurm.conf";
  launch("slurm", "\"$SCRIPTS/slurm-rig.sh\" " + folder_of("slurm"), "The cluster is up.");
}

std::string FleetRig::install_provider() const {
  write("../bin/cloud-start", cat(R"sh(#!/bin/bash -e
folder=$RIG/cloud/$HEDDLE_INSTANCE
mkdir -p "$folder/etc/heddle"
echo "start $HEDDLE_PROFILE" >> "$TRACE"
if command -v on-start > /dev/null; then on-start; fi
echo 'hosts: {local: {gpus: [{id: GPU-a, model: H100}, {id: GPU-b, model: H100}]}}' > "$folder/etc/heddle/config.yml"
setsid "$SCRIPTS/sshd-rig.sh" "$folder" "127.1.$((RANDOM % 250)).$((RANDOM % 250 + 1))" )sh",
                                  host_variables(), R"sh( > "$folder/log" 2>&1 &
echo $! > "$folder/pid"
until [ -s "$folder/config" ]; do sleep 0.01; done
echo "a line that a cloud's tool prints"
echo "{\"ssh\": \"rented\", \"ssh-args\": [\"-F\", \"$folder/config\"], \"id\": \"i-123\", \"region\": \"moon-1\"}"
)sh"));
  write("../bin/cloud-stop", R"sh(#!/bin/bash -e
folder=$RIG/cloud/$HEDDLE_INSTANCE
if command -v on-stop > /dev/null; then on-stop; fi
pid=$(cat "$folder/pid" 2> /dev/null) || true
if grep -qzx "HEDDLE_INSTANCE=$HEDDLE_INSTANCE" "/proc/${pid:-0}/environ" 2> /dev/null; then kill -9 "$pid"; fi
until rm -rf "$folder"; do sleep 0.01; done
echo stop >> "$TRACE"
)sh");
  return "start: cloud-start, stop: cloud-stop";
}

std::vector<ProcessInfo> FleetRig::processes(std::string_view role) const {
  auto found = all_processes();
  std::erase_if(found, [&](const ProcessInfo& process) {
    if (process.zombie || variable_of(process.pid, "RIG_MARK") != lookup(environment, "RIG_MARK"))
      return true;
    const auto argv = split(read_attribute(cat("/proc/", process.pid, "/cmdline")), '\0');
    return !role.empty() && (argv.size() < 2 || file_name(argv[0]) != "heddle" || argv[1] != role);
  });
  return found;
}

void FleetRig::signal_all(std::string_view role, int signal) const {
  for (const auto& process : processes(role)) send_signal(process, signal);
}

std::string FleetRig::remains() const {
  std::string text;
  for (const auto& process : processes())
    text += cat("process ",
                replace_all(read_attribute(cat("/proc/", process.pid, "/cmdline")), {"\0", 1}, " "),
                '\n');
  for (const auto& name : instances()) text += cat("instance ", name, '\n');
  return text + shell(R"sh([ -z "$SLURM_CONF" ] || squeue --noheader
find ../home/.local/state/heddle/{ledger,jobs,containers} "$RIG"/*/home/.local/state/heddle/nodes -type f ! -name '.*' 2> /dev/null || true
find /dev/shm -ignore_readdir_race -name 'heddle-*' -prune)sh");
}

void FleetRig::expect_no_remains() const {
  EXPECT_TRUE(eventually([&] { return remains().empty(); })) << remains();
}

}  // namespace heddle::test
