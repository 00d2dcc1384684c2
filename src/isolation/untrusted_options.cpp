#include "isolation/untrusted_options.h"

#include <algorithm>
#include <optional>

#include "base/environment.h"
#include "base/error.h"
#include "base/files.h"
#include "expr/json.h"

namespace heddle::isolation {
namespace {

constexpr std::string_view kHarmlessSwitches = "init interactive tty read-only no-healthcheck rm";
constexpr std::string_view kOtherSwitches =
    "privileged detach publish-all quiet env-host use-api-socket oom-kill-disable";
/// Whatever their value. Not all of `health-*`: podman can write a health log to a path.
constexpr std::string_view kHarmless =
    "shm-size user workdir hostname cpus memory memory-swap memory-reservation pids-limit "
    "health-cmd health-interval health-retries health-timeout health-start-period "
    "health-start-interval entrypoint stop-signal cap-drop group-add add-host expose platform name";
/// What podman reads from the host's files or from another engine, as in "oci-archive:/path".
constexpr std::string_view kPathTransports =
    "dir oci oci-archive docker-archive docker-daemon sif tarball ostree";

struct Option {
  /// The long one, without its dashes; empty for a word that is no option.
  std::string name;
  std::optional<std::string> value;
  std::string as_written;
};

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

/// "-itv/a:/b" is three.
void read_letters(const std::string& word, std::vector<Option>& options) {
  for (std::size_t at = 1; at < word.size(); ++at) {
    auto& option = options.emplace_back(Option{long_name(word[at]), {}, cat('-', word[at])});
    const auto rest = word.substr(at + 1);
    if (rest.empty() || (is_switch(option.name) && rest[0] != '=')) continue;
    option.value = without_prefix(rest, "=");
    option.as_written += rest;
    return;
  }
}

// The engine never sees these words, only what is made of them. So a wrong guess about an unknown
// option can lose a harmless one, and no more.
std::vector<Option> read_options(const Strings& given) {
  std::vector<Option> options;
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

bool is_plain_tmpfs(const std::string& value) {
  const auto parts = split(value, ':');
  return parts.size() <= 2 &&
         std::ranges::all_of(words(parts.size() == 2 ? parts[1] : "", ","), [](const auto& option) {
           return among(split(option, '=')[0], "rw ro exec noexec nosuid nodev size mode uid gid");
         });
}

bool is_harmless(const std::string& name, const std::string& value) {
  // Without a value the engine hands on its own variable.
  if (name == "env") return contains(value, "=") && is_identifier(split(value, '=')[0]);
  if (name == "volume") return value.starts_with('/') && !contains(value, ":");
  if (name == "tmpfs") return is_plain_tmpfs(value);
  if (name == "ulimit") return among(split(value, '=')[0], "core memlock nofile nproc stack");
  return among(name, kHarmless);
}

/// Empty unless the option asks for a GPU.
std::string gpu_request(const std::string& name, const std::string& value) {
  const auto names_one_of = [&](std::string_view prefixes) {
    return among(name, "device volume") &&
           std::ranges::any_of(words(prefixes),
                               [&](const auto& each) { return value.starts_with(each); });
  };
  if (names_one_of("/dev/kfd /dev/dri amd.com/gpu")) return "--device=/dev/kfd";
  const bool is_nvidia = name == "gpus" || (name == "runtime" && value == "nvidia") ||
                         (name == "env" && value == "NVIDIA_VISIBLE_DEVICES") ||
                         names_one_of("/dev/nvidia nvidia.com/gpu");
  return is_nvidia ? "--gpus=all" : "";
}

/// Empty if it is not to be had.
std::string admitted_form(const Option& option) {
  const auto& [name, value, as_written] = option;
  if (name.empty()) return {};
  if (among(name, kHarmlessSwitches)) return cat("--", name, value ? '=' + *value : "");
  if (!value) return {};
  if (name == "publish") {
    const auto parts = split(':' + *value, ':');
    const auto ports = cat(parts[parts.size() - 2], ':', parts.back());
    return consists_of(ports, ":/-") ? "--publish=127.0.0.1:" + ports : "";
  }
  return is_harmless(name, *value) ? cat("--", name, '=', *value) : gpu_request(name, *value);
}

}  // namespace

AdmittedOptions admit_options(const Strings& given) {
  AdmittedOptions admitted;
  for (const auto& option : read_options(given)) {
    if (auto form = admitted_form(option); !form.empty()) {
      admitted.options.push_back(std::move(form));
      continue;
    }
    const bool wants_memory = option.name == "ipc" && option.value == "host";
    admitted.notes.push_back(cat("the container option ", quote(option.as_written),
                                 " is left out, since this job is untrusted",
                                 wants_memory ? "; for a larger /dev/shm, use --shm-size" : ""));
  }
  return admitted;
}

void check_image_name(const std::string& image) {
  const auto first = image.substr(0, image.find(':'));
  const bool has_transport =
      first != image && (among(first, kPathTransports) || first == "containers-storage");
  if (image.empty() || !is_alphanumeric(image[0]) || !consists_of(image, "._-:/@") ||
      contains(image, ":/") || has_transport)
    throw Error(
        cat(quote(image), " is no image of a registry, and an untrusted job gets no other"));
}

std::string policy_without_paths() {
  const auto own = get_variable("HOME") + "/.config/containers/policy.json";
  const auto path = is_file(own) ? own : "/etc/containers/policy.json";
  auto policy = expr::read_json_object(path, path).object();
  auto transports = expr::Value(policy)["transports"].object();
  for (const auto& name : words(kPathTransports))
    transports.set(name, expr::Object{{"", expr::Array{expr::Object{{"type", "reject"}}}}});
  policy.set("transports", std::move(transports));
  return expr::to_json(std::move(policy));
}

}  // namespace heddle::isolation
