#include "rigs/gpu_project.h"

#include <fcntl.h>

#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/process_tree.h"
#include "workflow/expr/json.h"

namespace heddle::test {

Background::Background(const Project& project, const std::string& script)
    : log_path_(project.path("../log-" + random_token())) {
  const auto log = open_file(log_path_, O_WRONLY | O_CREAT | O_APPEND);
  pid_ = spawn({"", {"bash", "-c", "exec " + script}, project.environment, project.path()},
               {-1, log.get(), log.get()}, Grouping::own_session);
}

Background::~Background() {
  if (pid_ == 0) return;
  signal(SIGTERM);
  signal(SIGCONT);
  wait_for_exit(pid_);
}

std::string Background::log() const {
  return read_file(log_path_, 64 * kMebibyte);
}

void Background::await(const std::string& text) const {
  if (!eventually([&] { return contains(log(), text); }))
    throw Error(cat("the log never got ", quote(text), ":\n", log()));
}

void Background::signal(int number) const {
  if (pid_ != 0) ::kill(pid_, number);
}

int Background::finish() {
  return wait_for_exit(std::exchange(pid_, 0));
}

GpuProject::GpuProject() {
  write("../bin/heddle", "#!/bin/bash\nexec \"$HEDDLE\" \"$@\"\n");
  write("../bin/await",
        "#!/bin/sh\nuntil [ -e \"$HOME/$1\" ] || [ ! -d \"$HOME\" ]; do sleep 0.01; done\n");
}

void GpuProject::declare(int count, std::string_view more) const {
  Strings gpus;
  for (int index = 0; index < count; ++index)
    gpus.push_back(cat("{id: GPU-", static_cast<char>('a' + index),
                       ", vendor: nvidia, model: H100, arch: sm_90, memory: 80GiB}"));
  configure(cat("hosts:\n  local:\n    gpus: [", join(gpus), "]\n    ",
                replace_all(more, "\n", "\n    "), '\n'));
}

void GpuProject::install_nvidia(int count, std::string_view driver) {
  environment.erase("HEDDLE_NVML_LIBRARY");
  environment["LD_LIBRARY_PATH"] = built_path(cat("tests/nvml-", driver));
  // The tests have process ids of their own, as in a container.
  environment["HEDDLE_DEDICATED_GPUS"] = "1";
  environment["NVML_STAND_IN"] = path("../nvml");
  for (int index = 0; index < count; ++index) {
    for (const auto& [file, content] :
         StringMap{{"uuid", cat("GPU-", static_cast<char>('a' + index))},
                   {"name", "NVIDIA H100 80GB HBM3"},
                   {"capability", "9 0"},
                   {"pci", cat("00000000:", index + 1, "A:00.0")},
                   {"memory", "85520809984"},
                   {"utilization", "0"},
                   {"ecc", "0"}})
      set_nvml(cat("gpu", index, '/', file), content);
  }
}

void GpuProject::install_amd(std::string_view fixture) {
  environment["HEDDLE_KFD_DIR"] = path("../sys/class/kfd/kfd");
  shell(cat("mkdir -p ../sys/class/kfd && cp -r --no-preserve=mode ",
            shell_quote(shared_path(cat("fixtures/kfd/", fixture))), " ../sys/class/kfd/kfd"));
}

void GpuProject::write_job(std::string_view label, std::string_view steps) const {
  write_workflow(cat("on: push\njobs:\n  test:\n    runs-on: ", label,
                     "\n    steps:", replace_all(steps, "\n", "\n      "), '\n'));
}

Strings GpuProject::gpus(std::string_view field) const {
  Strings values;
  const auto list = heddle("gpus --json").json();
  for (const auto& gpu : list.array()) values.push_back(gpu[field].to_string());
  return values;
}

std::vector<expr::Value> GpuProject::records(std::string_view type) const {
  const auto journal =
      shell(R"sh(cd ~/.local/state/heddle/runs/* && cat "$(cat latest)/journal.jsonl")sh");
  std::vector<expr::Value> found;
  for (const auto& line : words(journal, "\n")) {
    auto record = expr::parse_json(line, expr::JsonDialect::standard);
    if (record["type"].string() == type) found.push_back(std::move(record));
  }
  return found;
}

bool is_running(const std::string& pid) {
  const auto process = inspect_process(std::stoi(pid));
  return process && !process->zombie;
}

}  // namespace heddle::test
