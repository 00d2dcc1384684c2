#include <algorithm>

#include "lint/passes.h"
#include "lint/script.h"

namespace heddle::lint {
namespace {

using Script = std::vector<ShellCommand>;

bool has_word(const ShellCommand& command, std::string_view choices) {
  return std::ranges::any_of(command.words,
                             [&](const std::string& word) { return among(word, choices); });
}

bool mentions(const ShellCommand& command, std::string_view parts) {
  const auto text = join(command.words, " ");
  return std::ranges::any_of(words(parts),
                             [&](const std::string& part) { return contains(text, part); });
}

bool is_one_of(const ShellCommand& command, std::string_view programs) {
  return among(command.program(), programs);
}

bool findings_pass(const ShellCommand& command, std::string_view file_text) {
  if (!is_one_of(command, "valgrind compute-sanitizer cuda-memcheck") || command.words.size() < 2)
    return false;
  if (has({"--version", "-V", "--help", "-h"}, command.words[1])) return false;
  if (mentions(command, "=callgrind =cachegrind =massif =dhat =lackey =none"))
    return false;  // profilers find no errors
  const auto line =
      replace_all(join(command.words, " "), "--error-exitcode ", "--error-exitcode=") + ' ';
  if (contains(line, "--error-exitcode=")) return contains(line, "--error-exitcode=0 ");
  // The flag may come from a variable that is set elsewhere in the file.
  const bool has_variable_flags =
      std::any_of(command.words.begin() + 1, command.words.end() - 1,
                  [](const auto& word) { return word.starts_with('$'); });
  return !((has_variable_flags || contains(file_text, "VALGRIND_OPTS")) &&
           contains(file_text, "--error-exitcode"));
}

bool is_container_engine(const ShellCommand& command) {
  return is_one_of(command, "docker podman");
}

bool lists_every_container(const ShellCommand& command) {
  return is_container_engine(command) && has_word(command, "ps ls images") &&
         !has_word(command, "-f") && !mentions(command, "--filter");
}

bool lists_gpu_processes(const ShellCommand& command) {
  if (is_one_of(command, "lsof fuser")) return mentions(command, "/dev/nvidia /dev/kfd /dev/dri");
  return is_one_of(command, "nvidia-smi rocm-smi amd-smi") &&
         mentions(command, "query-compute-apps --showpids pmon process");
}

/// What the command does to other people's work; empty if nothing.
std::string_view harm_done_by(const ShellCommand& command, const Script& script) {
  const auto fed_by = [&](const auto& lists) {
    return std::ranges::any_of(script, [&](const ShellCommand& other) {
      return &other != &command && other.pipeline == command.pipeline && lists(other);
    });
  };
  const bool takes_variable = command.words.back().starts_with('$') && command.words.back() != "$!";
  if (is_container_engine(command)) {
    if (has_word(command, "prune") && !mentions(command, "label="))
      return "removes every user's unused containers, images or volumes";
    if (has_word(command, "stop kill rm rmi") && fed_by(lists_every_container))
      return "stops or removes every container or image on the machine";
  }
  const bool kills_listed =
      command.program() == "kill" &&
      (fed_by([](const auto& other) {
         return lists_gpu_processes(other) || is_one_of(other, "nvidia-smi rocm-smi");
       }) ||
       (takes_variable && std::ranges::any_of(script, lists_gpu_processes)));
  if (kills_listed || (command.program() == "fuser" && lists_gpu_processes(command) &&
                       mentions(command, "-k -vk"))) {
    return "kills every process that uses a GPU";
  }
  if (is_one_of(command, "pkill killall") &&
      has({"python", "python3", "pytest"}, command.words.back()))
    return "kills every Python process that it may";
  if (is_one_of(command, "nvidia-smi rocm-smi") && has_word(command, "--gpu-reset -r --gpureset"))
    return "resets GPUs that others may be using";
  const bool unloads = command.program() == "rmmod" ||
                       (command.program() == "modprobe" && has_word(command, "-r --remove"));
  if (unloads && mentions(command, "nvidia amdgpu")) return "unloads the GPU driver";
  return is_one_of(command, "reboot poweroff") ? "takes the machine down" : "";
}

bool is_worth_reading(std::string_view text) {
  static const Strings signs = words(
      "valgrind sanitizer memcheck docker podman kill fuser -smi rmmod modprobe reboot poweroff");
  return std::ranges::any_of(signs, [&](const std::string& sign) { return contains(text, sign); });
}

}  // namespace

void check_commands(const workflow::Node& script, const workflow::Reporter& reporter) {
  if (!script || !is_worth_reading(script.scalar.string())) return;
  const auto commands = read_commands(script.scalar.string());
  for (const auto& command : commands) {
    const auto position = [&] { return script.position_of(command.offset, *reporter.source()); };
    if (findings_pass(command, reporter.source()->text)) {
      reporter.warning(
          position(), "sanitizer-exit-code",
          cat(command.program(),
              " exits with the program's own code, so its findings do not fail the step"),
          command.program() == "valgrind" ? "add --error-exitcode=1" : "add --error-exitcode 1");
    }
    if (const auto harm = harm_done_by(command, commands); !harm.empty()) {
      reporter.warning(position(), "owns-machine", cat("this ", harm),
                       "on a shared machine, clean up only what the job started");
    }
  }
}

}  // namespace heddle::lint
