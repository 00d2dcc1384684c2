#include "job/isolation/container/trusted_options.h"

#include <algorithm>

#include "job/isolation/container/container_options.h"
#include "support/os/credentials.h"
#include "support/os/environment.h"
#include "support/os/files.h"
#include "support/os/machine.h"

namespace heddle::isolation {
namespace {

/// The options that a trusted job may use with any value, besides the harmless ones.
constexpr std::string_view kWithinTheSandbox =
    "env ulimit publish publish-all dns dns-search dns-option dns-opt domainname network-alias "
    "net-alias ip ip6 mac-address label sysctl pull quiet restart stop-timeout sig-proxy "
    "cpu-shares cpu-period cpu-quota cpuset-cpus cpuset-mems memory-swappiness blkio-weight uts";
/// The capabilities that the engines give anyway, and the one that debuggers and sanitizers need.
constexpr std::string_view kUsualCapabilities =
    "SYS_PTRACE AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL NET_BIND_SERVICE SETFCAP SETGID "
    "SETPCAP SETUID SYS_CHROOT";

/// Gives capabilities one spelling and an option each, and `--net` its long name.
std::vector<ContainerOption> normalized(const Strings& given) {
  std::vector<ContainerOption> options;
  for (auto& option : read_options(given)) {
    if (option.name == "net") option.name = "network";
    if (option.name != "cap-add" || !option.value) {
      options.push_back(std::move(option));
      continue;
    }
    const auto names = words(ascii_upper(*option.value), ",");
    for (const auto& name : names) {
      options.push_back({option.name, std::string(without_prefix(name, "CAP_")),
                         names.size() == 1 ? option.as_written : "--cap-add=" + name});
    }
  }
  return options;
}

bool is_within_the_sandbox(const std::string& name, const std::string& value) {
  if (name == "cap-add") return among(value, kUsualCapabilities);
  if (name == "security-opt") {
    return among(replace_all(value, ":", "="),
                 "seccomp=unconfined label=disable no-new-privileges no-new-privileges=true");
  }
  // The sandbox has the host's network. Other values name a container or a namespace's file.
  if (name == "network") return consists_of(value, "._-");
  if (among(name, "ipc pid cgroupns")) return among(value, "private shareable none");
  if (name == "userns") return value == "keep-id";
  if (name == "runtime") return among(value, "runc crun");
  return among(name, kWithinTheSandbox);
}

/// Returns the variables that the engine may pass on for a name without a value, or for podman's
/// "PREFIX*".
Strings inherited_names(std::string_view pattern) {
  Strings names;
  for (const auto& [name, value] : environment_for_jobs()) {
    if (pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                               : name == pattern)
      names.push_back(name);
  }
  return names;
}

/// Reads "SOURCE:TARGET:ro". Other flags could relabel, give away or share the host's files.
std::optional<VolumeRequest> read_volume(const std::string& value) {
  auto parts = split(value, ':');
  if (parts.size() == 1 || (parts.size() == 2 && among(parts[1], "ro rw")))
    parts.insert(parts.begin(), "");
  if (parts.size() > 3) return std::nullopt;
  return VolumeRequest{parts[0], parts[1], parts.size() == 3 && has(split(parts[2], ','), "ro")};
}

/// Returns the fields of `--mount`, each under one of its names.
StringMap read_mount(const std::string& value) {
  StringMap fields;
  for (const auto& field : words(replace_all(value, "\"", ""), ",")) {
    const auto equals = field.find('=');
    auto key = ascii_lower(field.substr(0, equals));
    if (key == "src") key = "source";
    if (among(key, "dst dest destination")) key = "target";
    if (key == "ro") key = "readonly";
    fields[key] = equals == kNotFound ? "true" : field.substr(equals + 1);
  }
  return fields;
}

class TrustedFilter {
 public:
  explicit TrustedFilter(const OptionRules& rules) : rules_(rules) {
    for (const auto& entry : rules.allowed)
      std::ranges::move(normalized(split_options(entry)), std::back_inserter(allowed_));
  }

  AdmittedOptions admit(const Strings& given) && {
    for (const auto& option : normalized(given)) {
      if (is_allowed(option)) {
        result_.options.push_back(option.as_one_word());
      } else if (!take(option)) {
        result_.notes.push_back(cat("the container option ", quote(option.as_written),
                                    " is left out, since the sandbox would not give that; the "
                                    "host's setting allowed-container-options can allow it"));
      }
    }
    // The size is that of the sandbox's /dev/shm. The last such option counts.
    if (const auto memory = memory_capacity(); memory && wants_shared_memory_)
      result_.options.push_back(cat("--shm-size=", memory->total / 2));
    // With that capability the container could read all of the host's traffic.
    if (has(result_.options, "--network=host") && !has(result_.options, "--cap-add=NET_RAW"))
      result_.options.emplace_back("--cap-drop=NET_RAW");
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool is_allowed(const ContainerOption& option) const {
    const auto value = option.value.value_or("");
    return !option.name.empty() && std::ranges::any_of(allowed_, [&](const auto& entry) {
      return entry.name == option.name &&
             (!entry.value || entry.value == value ||
              (option.name == "device" && entry.value == split(value, ':')[0]));
    });
  }

  /// Returns false if the option is left out.
  bool take(const ContainerOption& option) {
    const auto& name = option.name;
    const auto value = option.value.value_or("");
    if (const auto request = option.gpu_request(); !request.empty()) {
      // Where heddle knows no GPU, there is no lease to keep to.
      const bool stays = !rules_.narrows_gpus && !contains(value, "..");
      result_.options.push_back(stays ? option.as_one_word() : request);
      return true;
    }
    if (name == "volume") {
      const auto volume = read_volume(value);
      return volume && take_volume(*volume);
    }
    if (name == "mount") return take_mount(read_mount(value));
    if (name == "device") return take_device(value);
    if (name == "env" && option.value && !contains(value, "=")) {
      take_inherited(value);
      return true;
    }
    if (name == "env-file" && option.value) {
      result_.env_files.push_back(resolve_path("/", value));
      return true;
    }
    // The sandbox has processes and shared memory of its own, too.
    if (among(name, "ipc pid") && value == "host") {
      wants_shared_memory_ |= name == "ipc";
      return true;
    }
    const bool is_whole = option.value || among(name, "publish-all quiet sig-proxy");
    if (!option.is_harmless() && !(is_whole && is_within_the_sandbox(name, value))) return false;
    result_.options.push_back(option.as_one_word());
    return true;
  }

  void take_inherited(const std::string& pattern) {
    const auto names = inherited_names(pattern);
    for (const auto& name : names) result_.options.push_back("--env=" + name);
    if (names.empty() && inherited_environment().contains(pattern)) {
      result_.notes.push_back(cat("the container does not inherit ", quote(pattern),
                                  ", which looks like a credential; pass it with --env or -s"));
    }
  }

  /// The sandbox has InfiniBand beside its GPUs.
  bool take_device(const std::string& value) {
    const auto path = resolve_path("/", split(value, ':')[0]);
    if (!rules_.has_gpus || !is_within(path, "/dev/infiniband") || !exists(path)) return false;
    result_.options.push_back("--device=" + path);
    return true;
  }

  bool take_mount(const StringMap& fields) {
    const auto type = fields.contains("type") ? ascii_lower(lookup(fields, "type")) : "volume";
    const auto target = lookup(fields, "target");
    if (type == "tmpfs") {
      const auto size = lookup(fields, "tmpfs-size");
      const ContainerOption tmpfs{"tmpfs", size.empty() ? target : cat(target, ":size=", size), ""};
      return target.starts_with('/') && take(tmpfs);
    }
    // The options of a volume's driver can make it any folder or disk of the host.
    if (!among(type, "bind volume") || fields.contains("volume-opt")) return false;
    const auto source = lookup(fields, "source");
    return take_volume({type == "bind" ? resolve_path("/", source) : source, target,
                        among(ascii_lower(lookup(fields, "readonly")), "true 1")});
  }

  bool take_volume(VolumeRequest volume) {
    if (!volume.target.starts_with('/')) return false;
    volume.target = resolve_path("/", volume.target);
    if (volume.source.starts_with('.') || !consists_of(volume.source, "._-"))
      volume.source = resolve_path("/", volume.source);
    if (volume.source == "/dev/shm" && volume.target == "/dev/shm") {
      wants_shared_memory_ = true;
    } else if (volume.source == "/dev" || is_within(volume.source, "/dev/infiniband")) {
      return take_device(volume.source);
    } else {
      result_.volumes.push_back(std::move(volume));
    }
    return true;
  }

  const OptionRules& rules_;
  std::vector<ContainerOption> allowed_;
  bool wants_shared_memory_ = false;
  AdmittedOptions result_;
};

}  // namespace

std::string admit_env_file(std::string_view content) {
  std::string admitted;
  for (const auto& line : split(content, '\n')) {
    for (const auto& kept : contains(line, "=") ? Strings{line} : inherited_names(trim(line)))
      admitted += kept + '\n';
  }
  return admitted;
}

AdmittedOptions admit_trusted_options(const Strings& given, const OptionRules& rules) {
  return TrustedFilter(rules).admit(given);
}

}  // namespace heddle::isolation
