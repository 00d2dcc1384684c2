#pragma once

#include <functional>
#include <string>

#include "job/actions/common/builtin.h"

// What the actions that set up a tool have in common.
namespace heddle::actions {

/// The program on the step's `PATH`, or an empty string.
[[nodiscard]] std::string find_tool(const Invocation& step, std::string_view name);
/// Runs a program in the workspace and returns its output. If it fails, throws `Error` with the end
/// of what it said.
std::string run_tool(const Invocation& step, const Strings& argv, const StringMap& extra = {});
void log_lines(const Invocation& step, std::string_view text);

/// The path in the step's `variable` if that lies in the job's own folders, and else `fallback`.
/// Jobs inherit the user's variables, which may point at the user's own cache or configuration.
[[nodiscard]] std::string path_of_job(const Invocation& step, std::string_view variable,
                                      const std::string& fallback);

void make_link(const std::string& target, const std::string& link);
/// An executable file that has `sh` run `body`.
void write_script(const std::string& path, std::string_view body);

/// Has `fill` fill a new folder, unless that has been done. Jobs that come meanwhile wait. It is
/// filled in place, since installers write their folder's path into what they install.
void fill_once(const Invocation& step, const std::string& folder,
               const std::function<void()>& fill);
[[nodiscard]] bool is_filled(const std::string& folder);

}  // namespace heddle::actions
