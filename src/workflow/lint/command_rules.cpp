#include <algorithm>

#include "support/os/files.h"
#include "workflow/lint/passes.h"
#include "workflow/lint/script.h"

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

/// Returns the command's words from the sanitizer on, or no words if it runs no sanitizer. The
/// sanitizer may follow a wrapper such as `docker run IMAGE`.
Strings sanitizer_call(const ShellCommand& command) {
  const auto is_sanitizer = [](const std::string& word) {
    return among(file_name(word), "valgrind compute-sanitizer cuda-memcheck");
  };
  const bool wraps =
      is_one_of(command, "docker podman apptainer singularity uv conda micromamba poetry pixi") &&
      has_word(command, "run exec") && !has_word(command, "install");
  const auto last = wraps ? command.words.end() : command.words.begin() + 1;
  const auto found = std::find_if(command.words.begin(), last, is_sanitizer);
  return found == last ? Strings() : Strings(found, command.words.end());
}

bool findings_pass(const Strings& call, std::string_view file_text) {
  if (call.size() < 2 || among(call[1], "--version -V --help -h")) return false;
  const auto is_profiler = [](const std::string& word) {
    return word.starts_with("--tool=") &&
           among(without_prefix(word, "--tool="), "callgrind cachegrind massif dhat lackey none");
  };
  if (std::ranges::any_of(call, is_profiler)) return false;
  const auto line = replace_all(join(call, " "), "--error-exitcode ", "--error-exitcode=") + ' ';
  if (contains(line, "--error-exitcode=")) return contains(line, "--error-exitcode=0 ");
  // The flag may come from a variable that is set elsewhere in the file.
  const bool has_variable_flags = std::any_of(
      call.begin() + 1, call.end() - 1, [](const auto& word) { return word.starts_with('$'); });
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

/// Whether `command` gets its arguments from a command for which `lists` is true, through a pipe, a
/// `$( )` or a variable.
bool is_fed_by(const ShellCommand& command, const Script& script, std::string_view text,
               bool (*lists)(const ShellCommand&)) {
  const auto variable =
      command.words.back().starts_with('$') ? join(words(command.words.back(), "${}"), "") : "";
  return std::ranges::any_of(script, [&](const ShellCommand& other) {
    if (&other == &command || !lists(other)) return false;
    const auto before = text.substr(0, other.offset);
    return other.pipeline == command.pipeline ||
           has(words(before.substr(before.rfind('\n') + 1), " =;"), variable);
  });
}

bool shows_gpu_processes(const ShellCommand& command) {
  return lists_gpu_processes(command) || is_one_of(command, "nvidia-smi rocm-smi");
}

// Each `harm_` function describes what the command does to other people's work, or returns "".

std::string_view harm_to_containers(const ShellCommand& command, const Script& script,
                                    std::string_view text) {
  if (command.words.size() < 2 || among(command.words[1], "run exec")) return "";
  if (has_word(command, "prune") && !mentions(command, "label="))
    return "removes every user's unused containers, images or volumes";
  return has_word(command, "stop kill rm rmi") &&
                 is_fed_by(command, script, text, lists_every_container)
             ? "stops or removes every container or image on the machine"
             : "";
}

std::string_view harm_to_processes(const ShellCommand& command, const Script& script,
                                   std::string_view text) {
  const bool kills_listed =
      command.program() == "kill" && is_fed_by(command, script, text, shows_gpu_processes);
  if (kills_listed ||
      (command.program() == "fuser" && lists_gpu_processes(command) && mentions(command, "-k -vk")))
    return "kills every process that uses a GPU";
  if (command.program() == "kill" && command.words.size() > 2 && command.words.back() == "-1")
    return "kills every process that it may";
  const bool by_name = is_one_of(command, "pkill killall") && !has_word(command, "-P -g -s");
  return by_name && among(command.words.back(), "python python3 pytest $USER")
             ? "kills the processes of other jobs too"
             : "";
}

std::string_view harm_done_by(const ShellCommand& command, const Script& script,
                              std::string_view text) {
  if (is_container_engine(command)) return harm_to_containers(command, script, text);
  if (is_one_of(command, "nvidia-smi rocm-smi") && has_word(command, "--gpu-reset -r --gpureset"))
    return "resets GPUs that others may be using";
  const bool unloads = command.program() == "rmmod" ||
                       (command.program() == "modprobe" && has_word(command, "-r --remove"));
  if (unloads && mentions(command, "nvidia amdgpu")) return "unloads the GPU driver";
  const bool is_case_label =
      text.substr(std::min(command.offset + command.words[0].size(), text.size())).starts_with(')');
  if (is_one_of(command, "reboot poweroff shutdown") && !is_case_label)
    return "takes the machine down";
  return harm_to_processes(command, script, text);
}

bool is_worth_reading(std::string_view text) {
  static const Strings signs = words(
      "valgrind sanitizer memcheck docker podman kill fuser -smi rmmod modprobe reboot poweroff "
      "shutdown");
  return std::ranges::any_of(signs, [&](const std::string& sign) { return contains(text, sign); });
}

}  // namespace

void check_commands(const workflow::Node& script, const workflow::Reporter& reporter) {
  if (!script || !is_worth_reading(script.scalar.string())) return;
  const auto commands = read_commands(script.scalar.string());
  for (const auto& command : commands) {
    const auto position = [&] { return script.position_of(command.offset, *reporter.source()); };
    if (const auto call = sanitizer_call(command); findings_pass(call, reporter.source()->text)) {
      const auto tool = file_name(call[0]);
      reporter.warning(
          position(), "sanitizer-exit-code",
          cat(tool, " exits with the program's own code, so its findings do not fail the step"),
          tool == "valgrind" ? "add --error-exitcode=1" : "add --error-exitcode 1");
    }
    if (const auto harm = harm_done_by(command, commands, script.scalar.string()); !harm.empty()) {
      reporter.warning(position(), "owns-machine", cat("this ", harm),
                       "on a shared machine, clean up only what the job started");
    }
  }
}

}  // namespace heddle::lint
