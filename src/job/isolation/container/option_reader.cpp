#include "job/isolation/container/option_reader.h"

#include <algorithm>

#include "support/os/files.h"

namespace heddle::isolation {
namespace {

constexpr std::string_view kHarmlessSwitches = "init interactive tty read-only no-healthcheck rm";
constexpr std::string_view kOtherSwitches =
    "privileged detach publish-all quiet env-host use-api-socket oom-kill-disable sig-proxy";
/// The options that are harmless with any value. `health-*` would be too wide, since podman can
/// write a health log to a path.
constexpr std::string_view kHarmless =
    "shm-size user workdir hostname cpus memory memory-swap memory-reservation pids-limit "
    "health-cmd health-interval health-retries health-timeout health-start-period "
    "health-start-interval entrypoint stop-signal cap-drop group-add add-host expose platform name";

std::string long_name(char letter) {
  for (const auto& pair : words("a=attach c=cpu-shares d=detach e=env h=hostname i=interactive "
                                "l=label m=memory p=publish P=publish-all q=quiet t=tty u=user "
                                "v=volume w=workdir")) {
    if (pair[0] == letter) return pair.substr(2);
  }
  return {letter};
}

bool is_switch(std::string_view name) {
  return among(name, kHarmlessSwitches) || among(name, kOtherSwitches);
}

/// Reads a group of short options. "-itv/a:/b" is three options.
void read_letters(const std::string& word, std::vector<ContainerOption>& options) {
  for (std::size_t at = 1; at < word.size(); ++at) {
    auto& option =
        options.emplace_back(ContainerOption{long_name(word[at]), {}, cat('-', word[at])});
    const auto rest = word.substr(at + 1);
    if (rest.empty() || (is_switch(option.name) && rest[0] != '=')) continue;
    option.value = without_prefix(rest, "=");
    option.as_written += rest;
    return;
  }
}

bool is_plain_tmpfs(const std::string& value) {
  const auto parts = split(value, ':');
  return parts.size() <= 2 &&
         std::ranges::all_of(words(parts.size() == 2 ? parts[1] : "", ","), [](const auto& option) {
           return among(split(option, '=')[0], "rw ro exec noexec nosuid nodev size mode uid gid");
         });
}

}  // namespace

std::string ContainerOption::as_one_word() const {
  return cat("--", name, value ? '=' + *value : "");
}

bool ContainerOption::is_harmless() const {
  if (name.empty()) return false;
  if (among(name, kHarmlessSwitches)) return true;
  if (!value) return false;
  // Without a value the engine hands on its own variable.
  if (name == "env") return contains(*value, "=") && is_identifier(split(*value, '=')[0]);
  if (name == "volume") return value->starts_with('/') && !contains(*value, ":");
  if (name == "tmpfs") return is_plain_tmpfs(*value);
  if (name == "ulimit") return among(split(*value, '=')[0], "core memlock nofile nproc stack");
  return among(name, kHarmless);
}

std::string ContainerOption::gpu_request() const {
  if (!value) return {};
  const auto device = among(name, "device volume") ? split(*value, ':')[0] : "";
  if (device == "/dev/kfd" || is_within(device, "/dev/dri") || device.starts_with("amd.com/gpu"))
    return "--device=/dev/kfd";
  const bool is_nvidia = name == "gpus" || (name == "runtime" && value == "nvidia") ||
                         (name == "env" && value == "NVIDIA_VISIBLE_DEVICES") ||
                         device.starts_with("/dev/nvidia") || device.starts_with("nvidia.com/gpu");
  return is_nvidia ? "--gpus=all" : "";
}

std::vector<ContainerOption> read_options(const Strings& given) {
  std::vector<ContainerOption> options;
  for (std::size_t at = 0; at < given.size(); ++at) {
    const auto& word = given[at];
    if (word.starts_with("--")) {
      const auto equals = word.find('=');
      options.push_back({word.substr(0, equals).substr(2), {}, word});
      if (equals != std::string::npos) options.back().value = word.substr(equals + 1);
    } else if (word.starts_with('-') && word.size() > 1) {
      read_letters(word, options);
    } else {
      options.push_back({"", "", word});
    }
    auto& last = options.back();
    if (last.value || is_switch(last.name) || at + 1 == given.size()) continue;
    if (given[at + 1].starts_with('-') && !among(last.name, kHarmless)) continue;
    last.value = given[++at];
    last.as_written += ' ' + given[at];
  }
  return options;
}

bool consists_of(std::string_view text, std::string_view others) {
  return std::ranges::all_of(
      text, [&](char c) { return is_alphanumeric(c) || contains(others, {&c, 1}); });
}

}  // namespace heddle::isolation
