#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/os/process.h"

namespace heddle::isolation {

/// podman or Docker, through its command line.
class Engine {
 public:
  struct Login {
    std::string username;
    std::string password;
  };

  /// `name` is "podman" or "docker".
  Engine(std::string name, Runner run) : name_(std::move(name)), run_(std::move(run)) {}
  /// The first that works: a `docker` client often has no engine behind it. `wanted` is a name, or
  /// empty. Throws `IsolationUnavailable`.
  [[nodiscard]] static Engine find(const std::string& wanted, const Runner& run);
  /// All that work, the preferred one first.
  [[nodiscard]] static std::vector<Engine> find_all(const std::string& wanted, const Runner& run);
  /// The first that works and `suits`, or else the first that works. Throws `IsolationUnavailable`.
  [[nodiscard]] static Engine choose(const std::string& wanted, const Runner& run,
                                     const std::function<bool(const Engine&)>& suits);
  /// The line in which a command that has failed says why.
  [[nodiscard]] static std::string complaint_in(const Captured& result);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_podman() const { return name_ == "podman"; }
  [[nodiscard]] bool is_rootless_podman() const;

  [[nodiscard]] Command command(Strings arguments, const StringMap& variables = {}) const;
  [[nodiscard]] Captured attempt(Strings arguments, const StringMap& variables = {}) const;
  /// Its output, trimmed. Throws `Error` with `purpose` ("start the service") and its complaint.
  std::string must(std::string_view purpose, Strings arguments,
                   const StringMap& variables = {}) const;

  [[nodiscard]] bool has_image(const std::string& image) const;
  /// The name to run it by; empty if it has to be pulled.
  [[nodiscard]] std::string find_image(const std::string& image) const;
  /// Returns the name to run it by. The login is kept in `private_folder`, not in the user's files.
  [[nodiscard]] std::string pull(const std::string& image, const Login& login,
                                 const std::string& private_folder, StringMap variables = {}) const;
  /// The variables under which the client has none of the user's logins and proxies. They lead to
  /// files in `private_folder`.
  [[nodiscard]] StringMap without_logins(const std::string& private_folder) const;
  /// podman hands this machine's proxies to every container and build, unless it is told not to.
  /// This adds that option to `arguments` if a proxy has a login.
  [[nodiscard]] Strings without_proxy_logins(Strings arguments) const;

 private:
  std::string name_;
  Runner run_;
};

/// What the `images` setting puts in the place of `image`; the longest pattern that fits counts.
[[nodiscard]] std::string substitute_image(const std::string& image, const StringMap& images);

/// The images that a Dockerfile's `FROM` lines name without a registry and without variables.
[[nodiscard]] Strings short_base_images(std::string_view dockerfile);

/// Whether this is one of the processes that podman leaves running, and shares among containers.
[[nodiscard]] bool is_engine_daemon(pid_t pid);

}  // namespace heddle::isolation
