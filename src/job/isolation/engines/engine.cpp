#include "job/isolation/engines/engine.h"

#include <grp.h>

#include <algorithm>

#include "job/isolation/engines/container_toolkit.h"
#include "job/isolation/engines/image_names.h"
#include "support/base/error.h"
#include "support/os/credentials.h"

namespace heddle::isolation {

std::string Engine::error_line(const Captured& result) {
  auto lines = words(result.err.empty() ? result.out : result.err, "\n");
  std::erase_if(lines, [](const std::string& line) { return contains(line, " --help'"); });
  return lines.empty() ? cat("exit code ", result.exit_code) : printable(lines.back());
}

Command Engine::command(Strings arguments, const StringMap& variables) const {
  arguments.insert(arguments.begin(), name());
  Command command{"", std::move(arguments), inherited_environment(), "/"};
  overlay(command.environment, variables);
  return command;
}

Captured Engine::attempt(Strings arguments, const StringMap& variables) const {
  return run_(command(std::move(arguments), variables));
}

std::string Engine::run_or_throw(std::string_view purpose, Strings arguments,
                                 const StringMap& variables) const {
  const auto result = attempt(std::move(arguments), variables);
  if (result.exit_code == 0) return std::string(trim(result.out));
  throw Error(cat(name(), " cannot ", purpose, ": ", error_line(result),
                  blames_toolkit(result.err) ? "; " + toolkit_remedy(result.err) : ""));
}

bool Engine::has_image(const std::string& image) const {
  return attempt({"image", "inspect", "--format", "{{.Id}}", "--", image}).exit_code == 0;
}

std::string Engine::inspect_image(const std::string& image, const char* format) const {
  return run_or_throw("inspect " + quote(image), {"image", "inspect", "--format", format, image});
}

std::string Engine::find_image(const std::string& image) const {
  return has_image(image) ? image : "";
}

Strings Engine::without_proxy_logins(Strings arguments) const {
  const auto has_login = [](const auto& variable) {
    return ascii_lower(variable.first).ends_with("_proxy") &&
           looks_like_credential(variable.first, variable.second);
  };
  if (std::ranges::any_of(inherited_environment(), has_login))
    arguments.insert(arguments.begin(), traits_.without_proxies.begin(),
                     traits_.without_proxies.end());
  return arguments;
}

std::string Engine::pull(const std::string& image, const Login& login,
                         const std::string& private_folder, StringMap variables) const {
  const auto registry = registry_of(image);
  if (!login.username.empty()) {
    variables = without_logins(private_folder);
    const auto result = capture(command({"login", "--username", login.username, "--password-stdin",
                                         "--", registry.empty() ? "docker.io" : registry},
                                        variables),
                                login.password);
    if (result.exit_code != 0)
      throw Error(cat(name(), " cannot log in for ", quote(image), ": ", error_line(result)));
  }
  // Not every engine takes a short name for Docker Hub's.
  auto full_name = registry.empty() ? "docker.io/" + image : image;
  try {
    run_or_throw("pull " + quote(image), {"pull", "--quiet", "--", full_name}, variables);
  } catch (const Error& error) {
    throw Error(cat(error.what(), "; the \"images\" setting can put another image in its place"));
  }
  return full_name;
}

// It is the host's groups that open a device, whatever the image calls them.
Strings Engine::group_options(const Strings& groups, bool /*job_has_gpus*/) const {
  Strings options;
  Strings added = {"0"};
  for (auto group_name : groups) {
    if (among(group_name, "video render keep-groups")) {
      const group* entry = ::getgrnam(group_name.c_str());
      group_name = entry == nullptr ? "0" : cat(entry->gr_gid);
    }
    if (!has(added, group_name))
      options.insert(options.end(), {"--group-add", added.emplace_back(group_name)});
  }
  return options;
}

}  // namespace heddle::isolation
