#pragma once

#include <map>
#include <string>
#include <string_view>

namespace heddle {

using StringMap = std::map<std::string, std::string, std::less<>>;

/// Returns the value for `key`, or an empty string.
[[nodiscard]] std::string lookup(const StringMap& map, std::string_view key);
/// Copies `from` over `into`.
void overlay(StringMap& into, const StringMap& from);

/// Returns one of this process's variables, or an empty string.
[[nodiscard]] std::string get_variable(const char* name);
/// Returns this process's variables, except those that point git at a git hook's repository.
[[nodiscard]] StringMap inherited_environment();

/// These three functions return heddle's folders under the XDG base directories.
[[nodiscard]] std::string state_directory();
[[nodiscard]] std::string cache_directory();
[[nodiscard]] std::string config_directory();

/// Returns the folder for a job's files that can hold secrets. It is on tmpfs, if there is one.
[[nodiscard]] std::string scratch_directory(std::string_view token);

/// Returns this machine's processor as GitHub names it: X64, ARM64, ...
[[nodiscard]] std::string_view cpu_architecture();
[[nodiscard]] int cpu_count();

}  // namespace heddle
