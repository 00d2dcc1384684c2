#pragma once

#include <functional>
#include <string>

#include "job/actions/common/builtin.h"

// Helpers for the actions that set up a tool.
namespace heddle::actions {

/// Returns the path of a program on the step's `PATH`, or an empty string.
[[nodiscard]] std::string find_tool(const Invocation& step, std::string_view name);
/// Runs a program in the workspace and returns its output. If the program fails, throws `Error`
/// with the last lines that it printed.
std::string run_tool(const Invocation& step, const Strings& argv, const StringMap& extra = {});
void log_lines(const Invocation& step, std::string_view text);

/// Returns the path in the step's `variable` if it is in the job's own folders, or else `fallback`.
/// Jobs inherit the user's variables, which may point at the user's own cache or configuration.
[[nodiscard]] std::string path_of_job(const Invocation& step, std::string_view variable,
                                      const std::string& fallback);

void make_link(const std::string& target, const std::string& link);
/// Writes an executable shell script.
void write_script(const std::string& path, std::string_view body);

/// Calls `fill` to create `folder`, unless a job has already done so. Other jobs wait meanwhile.
/// The folder is filled in place, because installers write its path into what they install.
void fill_once(const Invocation& step, const std::string& folder,
               const std::function<void()>& fill);
[[nodiscard]] bool is_filled(const std::string& folder);

}  // namespace heddle::actions
