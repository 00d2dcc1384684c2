#include "job/actions/python/python_prefix.h"

#include "job/actions/common/tools.h"
#include "job/actions/python/python_pip.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::actions {
namespace {

constexpr std::string_view kDescribeLayout = R"(import os, sys, sysconfig
print(os.path.dirname(os.__file__))
print(sysconfig.get_path('include'))
print(sysconfig.get_config_var('LIBDIR') or '')
)";

/// An interpreter's own folders.
struct Layout {
  std::string standard_library;
  std::string headers;
  std::string libraries;
};

Layout layout_of(const Invocation& step, const Interpreter& interpreter) {
  const auto lines =
      split(run_tool(step, {interpreter.program, "-Esc", std::string(kDescribeLayout)}), '\n');
  if (lines.size() < 3) throw Error("it does not say where its standard library is");
  // A Python that was moved after it was built still reports its original LIBDIR.
  return {lines[0], lines[1], is_directory(lines[2]) ? lines[2] : parent_path(lines[0])};
}

void link_entries(const std::string& from, const std::string& into,
                  const std::function<bool(const std::string&)>& wanted) {
  make_directories(into);
  for (const auto& name : list_directory(from)) {
    if (wanted(name)) make_link(cat(from, '/', name), cat(into, '/', name));
  }
}

/// Links the interpreter's standard library, libpython and headers into `prefix`. Returns the
/// prefix's folder for the standard library.
std::string link_library(const Layout& layout, const std::string& prefix) {
  const auto& original = layout.standard_library;
  // "lib/python3.12", or "lib64/python3.12" as on Fedora.
  auto library = cat(prefix, '/', file_name(parent_path(original)), '/', file_name(original));
  const bool has_ensurepip = exists(original + "/ensurepip/__main__.py");
  link_entries(original, library, [&](const std::string& name) {
    return name == "ensurepip" ? has_ensurepip
                               : !among(name, "site-packages dist-packages EXTERNALLY-MANAGED");
  });
  link_entries(layout.libraries, prefix + "/lib",
               [](const std::string& name) { return name.starts_with("libpython"); });
  link_entries(layout.libraries + "/pkgconfig", prefix + "/lib/pkgconfig",
               [](const std::string& name) { return name.starts_with("python"); });
  // Link each header and not the whole folder, because packages install headers into the folder.
  link_entries(layout.headers, cat(prefix, "/include/", file_name(layout.headers)),
               [](const std::string& name) {
                 return name.ends_with(".h") || among(name, "cpython internal");
               });
  return library;
}

void add_programs(const Invocation& step, const Interpreter& interpreter, const std::string& bin) {
  const auto& number = interpreter.version.number;
  const auto major = cat("python", number[0]);
  const auto minor = cat(major, '.', number[1]);
  make_directories(bin);
  run_tool(step, {"cp", interpreter.program, cat(bin, '/', minor)});
  for (const auto& name : {std::string("python"), major}) make_link(minor, cat(bin, '/', name));
  if (interpreter.version.free_threaded) make_link(minor, cat(bin, '/', minor, 't'));
  if (const auto config = interpreter.program + "-config"; exists(config)) {
    // The `-config` script finds the headers from its own path, so a link would mislead it.
    for (const auto& name : {major, minor}) {
      write_script(cat(bin, '/', name, "-config"), cat("exec ", shell_quote(config), " \"$@\""));
    }
  }
}

}  // namespace

std::string make_job_prefix(const Invocation& step, const Interpreter& interpreter) {
  auto prefix = cat(lookup(step.environment, "RUNNER_TEMP"), "/Python/", interpreter.version.text(),
                    '/', ascii_lower(cpu_architecture()),
                    interpreter.version.free_threaded ? "-freethreaded" : "");
  fill_once(step, prefix, [&] {
    const auto library = link_library(layout_of(step, interpreter), prefix);
    add_programs(step, interpreter, prefix + "/bin");
    make_link(".", prefix + "/local");  // where Debian's and Fedora's builds install to
    add_pip(step, interpreter, prefix + "/bin/python", library);
  });
  return prefix;
}

}  // namespace heddle::actions
