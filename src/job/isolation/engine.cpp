#include "job/isolation/engine.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "job/isolation/container_toolkit.h"
#include "job/isolation/isolation_unavailable.h"
#include "support/os/credentials.h"
#include "support/os/files.h"

namespace heddle::isolation {
namespace {

/// Empty for Docker Hub.
std::string registry_of(const std::string& image) {
  auto first = image.substr(0, image.find('/'));
  const bool is_host = contains(first, ".") || contains(first, ":") || first == "localhost";
  return contains(image, "/") && is_host ? first : "";
}

}  // namespace

std::string Engine::complaint_in(const Captured& result) {
  auto lines = words(result.err.empty() ? result.out : result.err, "\n");
  std::erase_if(lines, [](const std::string& line) { return contains(line, " --help'"); });
  return lines.empty() ? cat("exit code ", result.exit_code) : printable(lines.back());
}

Engine Engine::choose(const std::string& wanted, const Runner& run,
                      const std::function<bool(const Engine&)>& suits) {
  Strings faults;
  std::optional<Engine> first;
  for (const auto& name : wanted.empty() ? words("podman docker") : Strings{wanted}) {
    if (find_program(name, get_variable("PATH")).empty()) {
      faults.push_back(name + " is not installed");
      continue;
    }
    Engine engine(name, run);
    const auto answer = engine.attempt({"ps", "--quiet", "--filter", "label=heddle.none"});
    if (answer.exit_code != 0) {
      faults.push_back(cat(name, " does not work (", complaint_in(answer), ')'));
    } else if (suits(engine)) {
      return engine;
    } else if (!first) {
      first = std::move(engine);
    }
  }
  if (first) return std::move(*first);
  throw IsolationUnavailable(
      cat("this needs a container engine, and ", join(faults, ", and "),
          "; install podman, or start Docker's engine and join the group docker"));
}

Engine Engine::find(const std::string& wanted, const Runner& run) {
  return choose(wanted, run, [](const Engine&) { return true; });
}

std::vector<Engine> Engine::find_all(const std::string& wanted, const Runner& run) {
  std::vector<Engine> engines;
  try {
    static_cast<void>(choose(wanted, run, [&](const Engine& engine) {
      engines.push_back(engine);
      return false;
    }));
  } catch (const IsolationUnavailable&) {
    return {};
  }
  return engines;
}

bool Engine::is_rootless_podman() const {
  return is_podman() && ::geteuid() != 0;
}

Command Engine::command(Strings arguments, const StringMap& variables) const {
  arguments.insert(arguments.begin(), name_);
  Command command{"", std::move(arguments), inherited_environment(), "/"};
  overlay(command.environment, variables);
  return command;
}

Captured Engine::attempt(Strings arguments, const StringMap& variables) const {
  return run_(command(std::move(arguments), variables));
}

std::string Engine::must(std::string_view purpose, Strings arguments,
                         const StringMap& variables) const {
  const auto result = attempt(std::move(arguments), variables);
  if (result.exit_code == 0) return std::string(trim(result.out));
  throw Error(
      cat(name_, " cannot ", purpose, ": ", complaint_in(result),
          blames_toolkit(result.err) ? "; " + toolkit_remedy(is_podman(), result.err) : ""));
}

bool Engine::has_image(const std::string& image) const {
  return attempt({"image", "inspect", "--format", "{{.Id}}", "--", image}).exit_code == 0;
}

// podman takes a short name for that of any image which ends so, whichever job has pulled it.
std::string Engine::find_image(const std::string& image) const {
  const auto digits = without_prefix(image, "sha256:");
  const bool is_id =
      digits.size() >= 12 && digits.find_first_not_of("0123456789abcdef") == std::string::npos;
  const bool is_short = is_podman() && registry_of(image).empty() && !is_id;
  for (const auto& name :
       is_short ? Strings{"localhost/" + image, "docker.io/" + image} : Strings{image}) {
    if (has_image(name)) return name;
  }
  return {};
}

StringMap Engine::without_logins(const std::string& private_folder) const {
  make_directories(private_folder, kPrivateFolder);
  // podman falls back on Docker's logins.
  StringMap variables = {{"DOCKER_CONFIG", private_folder}};
  if (is_podman()) {
    write_file(variables["REGISTRY_AUTH_FILE"] = private_folder + "/auth.json", "{}");
  } else if (get_variable("DOCKER_HOST").empty()) {
    // The user's settings also say which engine is theirs.
    const auto host = attempt({"context", "inspect", "--format", "{{.Endpoints.docker.Host}}"});
    if (host.exit_code == 0) variables["DOCKER_HOST"] = trim(host.out);
  }
  return variables;
}

Strings Engine::without_proxy_logins(Strings arguments) const {
  const auto has_login = [](const auto& variable) {
    return ascii_lower(variable.first).ends_with("_proxy") &&
           looks_like_credential(variable.first, variable.second);
  };
  if (is_podman() && std::ranges::any_of(inherited_environment(), has_login))
    arguments.insert(arguments.begin(), "--http-proxy=false");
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
      throw Error(cat(name_, " cannot log in for ", quote(image), ": ", complaint_in(result)));
  }
  // podman does not take a short name for Docker Hub's.
  auto full_name = registry.empty() ? "docker.io/" + image : image;
  try {
    must("pull " + quote(image), {"pull", "--quiet", "--", full_name}, variables);
  } catch (const Error& error) {
    throw Error(cat(error.what(), "; the \"images\" setting can put another image in its place"));
  }
  return full_name;
}

std::string substitute_image(const std::string& image, const StringMap& images) {
  const StringMap::value_type* best = nullptr;
  for (const auto& entry : images) {
    if (::fnmatch(entry.first.c_str(), image.c_str(), 0) == 0 &&
        (best == nullptr || entry.first.size() > best->first.size()))
      best = &entry;
  }
  return best == nullptr ? image : best->second;
}

Strings short_base_images(std::string_view dockerfile) {
  Strings images;
  Strings stages = {"scratch"};
  for (const auto& line : words(dockerfile, "\r\n")) {
    auto parts = words(line, " \t");
    std::erase_if(parts, [](const std::string& part) { return part.starts_with("--"); });
    const bool names_stage = parts.size() == 4 && equals_ignoring_case(parts[2], "as");
    if ((parts.size() != 2 && !names_stage) || !equals_ignoring_case(parts[0], "from")) continue;
    const auto& image = parts[1];
    if (!has_ignoring_case(stages, image) && image.find_first_of("$\\") == kNotFound &&
        registry_of(image).empty())
      images.push_back(image);
    if (names_stage) stages.push_back(parts[3]);
  }
  return images;
}

bool is_engine_daemon(pid_t pid) {
  const auto name = read_attribute(cat("/proc/", pid, "/comm"));
  return among(name,
               "conmon catatonit aardvark-dns slirp4netns pasta pasta.avx2 rootlessport "
               "fuse-overlayfs") ||
         name == "podman pause";
}

}  // namespace heddle::isolation
