#pragma once

#include <map>
#include <string>
#include <string_view>

namespace heddle {

using StringMap = std::map<std::string, std::string, std::less<>>;

/// The value for `key`, or an empty string.
[[nodiscard]] std::string lookup(const StringMap& map, std::string_view key);
/// Copies `from` over `into`.
void overlay(StringMap& into, const StringMap& from);

/// One of this process's variables, or an empty string.
[[nodiscard]] std::string get_variable(const char* name);
/// This process's variables, less those with which a git hook points git at its own repository.
[[nodiscard]] StringMap inherited_environment();

/// heddle's folders under the XDG base directories.
[[nodiscard]] std::string state_directory();
[[nodiscard]] std::string cache_directory();
[[nodiscard]] std::string config_directory();

/// Where a job keeps files that can hold secrets: on tmpfs, if the machine has one.
[[nodiscard]] std::string scratch_directory(std::string_view token);

/// This machine's processor as GitHub names it: X64, ARM64, ...
[[nodiscard]] std::string_view cpu_architecture();
[[nodiscard]] int cpu_count();

}  // namespace heddle
