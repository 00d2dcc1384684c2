#include "support/os/environment.h"

#include <sched.h>
#include <unistd.h>

#include <cstdlib>

#include "support/base/error.h"
#include "support/base/text.h"

namespace heddle {
namespace {

std::string xdg_directory(const char* variable, std::string_view under_home) {
  if (const auto base = get_variable(variable); base.starts_with('/')) return base + "/heddle";
  const auto home = get_variable("HOME");
  if (!home.starts_with('/')) throw InvalidInput(cat("set HOME or ", variable, " to a folder"));
  return cat(home, '/', under_home, "/heddle");
}

}  // namespace

std::string lookup(const StringMap& map, std::string_view key) {
  const auto found = map.find(key);
  return found == map.end() ? std::string() : found->second;
}

void overlay(StringMap& into, const StringMap& from) {
  for (const auto& [key, value] : from) into.insert_or_assign(key, value);
}

std::string get_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

StringMap inherited_environment() {
  StringMap variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const auto equals = text.find('='); equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_PREFIX"}) {
    variables.erase(name);
  }
  return variables;
}

std::string state_directory() {
  return xdg_directory("XDG_STATE_HOME", ".local/state");
}
std::string cache_directory() {
  return xdg_directory("XDG_CACHE_HOME", ".cache");
}
std::string config_directory() {
  return xdg_directory("XDG_CONFIG_HOME", ".config");
}

std::string scratch_directory(std::string_view token) {
  for (const auto& base : {std::string("/dev/shm"), get_variable("XDG_RUNTIME_DIR")}) {
    if (::access(base.c_str(), W_OK | X_OK) == 0) return cat(base, "/heddle-", token);
  }
  return cat("/tmp/heddle-", token);
}

std::string_view cpu_architecture() {
#if defined(__x86_64__)
  return "X64";
#elif defined(__aarch64__)
  return "ARM64";
#elif defined(__i386__)
  return "X86";
#elif defined(__arm__)
  return "ARM";
#elif defined(__powerpc64__)
  return "PPC64";
#else
  return "UNKNOWN";
#endif
}

int cpu_count() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

}  // namespace heddle
