// The images of a job's containers: pulled, or built.

#include <linux/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>

#include "job/isolation/shipped_files.h"
#include "job/isolation/untrusted_options.h"
#include "job/log/stopped.h"
#include "job/supervisor/job_containers.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/file_digest.h"
#include "support/os/files.h"

namespace heddle::job {
namespace {

/// Inside another container, as on many rented machines, crun may not set up a build's cgroup.
Strings with_workable_isolation(const isolation::Engine& engine, Strings arguments) {
  if (engine.is_podman() && ::prctl(PR_CAPBSET_READ, CAP_SYS_RESOURCE) == 0)
    arguments.insert(arguments.begin(), "--isolation=chroot");
  return arguments;
}

}  // namespace

std::string JobContainers::obtain(const std::string& image, const isolation::Engine::Login& login) {
  auto used = isolation::substitute_image(image, spec_.isolation.images);
  if (used != image) log_.line(cat("Using the image ", used, " for ", image));
  if (auto known = engine().find_image(used); !known.empty()) return known;
  // The owner's settings chose any other.
  const bool is_the_workflows = used == image && image != spec_.isolation.runner_base;
  if (is_the_workflows && spec_.isolation.untrusted) isolation::check_registry(image);
  log_.line("Pulling " + used);
  // A login is for the registry that the workflow names.
  return engine().pull(used, used == image ? login : isolation::Engine::Login(),
                       workspace_.private_scratch() + "/login",
                       is_the_workflows ? client_variables() : StringMap());
}

std::string JobContainers::build(const std::string& name, const std::string& identity,
                                 const Strings& arguments, const StringMap& variables) {
  auto image = cat("localhost/heddle-", name, ':', to_hex(sha256(identity)).substr(0, 16));
  if (engine().has_image(image)) return image;
  log_.line("Building " + image);
  Strings all = {"build", "--force-rm", "--tag", image};
  all.insert(all.end(), arguments.begin(), arguments.end());
  auto command = engine().command(std::move(all), variables);
  // The runner image is built from heddle's own file.
  if (spec_.isolation.untrusted && name != "runner")
    command = build_in_own_network(std::move(command));
  const auto exit = relay_.run_aloud(command);
  if (exit.stopped) throw Stopped();
  if (exit.code != 0)
    throw Error(cat(engine().name(), " cannot build the ", name, " image; the log says why"));
  return image;
}

std::string JobContainers::runner_image() {
  const auto base = obtain(spec_.isolation.runner_base, {});
  // Under Docker the user keeps their number, and so owns the files; podman maps it instead.
  const auto user = engine().is_podman() || ::geteuid() == 0 ? kRunnerUser : ::geteuid();
  const auto folder = workspace_.private_scratch() + "/runner";
  make_directories(folder);
  write_file(folder + "/Containerfile", isolation::runner_containerfile());
  const auto base_id = inspect_image(base, "{{.Id}}");
  return build("runner", cat(isolation::runner_containerfile(), base_id, user),
               with_workable_isolation(engine(), {"--build-arg", "BASE=" + base, "--build-arg",
                                                  cat("RUNNER_UID=", user), "--file",
                                                  folder + "/Containerfile", folder}));
}

std::string JobContainers::build_action(const std::string& dockerfile) {
  if (spec_.isolation.untrusted) return build_untrusted(dockerfile);
  // podman would otherwise take any image whose name ends so, which a fork may have pulled.
  if (engine().is_podman()) {
    for (const auto& base : isolation::short_base_images(read_file(dockerfile, kMebibyte))) {
      if (engine().find_image(base).empty()) static_cast<void>(engine().pull(base, {}, ""));
    }
  }
  const auto context = parent_path(dockerfile);
  return build("action", cat(file_name(dockerfile), sha256_of_tree(context)),
               with_workable_isolation(
                   engine(), engine().without_proxy_logins({"--file", dockerfile, context})));
}

std::string JobContainers::image_of(const ContainerSpec& container) {
  auto& known = images_[container.image];
  if (known.empty())
    known = container.image.empty() ? runner_image() : obtain(container.image, container.login);
  return known;
}

void JobContainers::obtain_images(const WantedContainers& wanted) {
  for (const auto& service : wanted.services) static_cast<void>(image_of(service));
  if (wanted.job) static_cast<void>(image_of(*wanted.job));
}

std::string JobContainers::action_image(const protocol::RunContainer& action) {
  // Only its image may tell that it wants GPUs. An untrusted one stays with podman, which can
  // build.
  prefers_gpus_ |=
      !spec_.isolation.untrusted && std::ranges::any_of(gpus_.reachable(), [](const auto& gpu) {
        return gpu.vendor == protocol::kNvidia;
      });
  if (!action.dockerfile.empty()) return build_action(action.dockerfile);
  if (action.image.empty() || action.image.starts_with('-'))
    throw Error(cat(quote(action.image), " is no image"));
  if (spec_.isolation.untrusted) isolation::check_image_name(action.image);
  return obtain(action.image, {});
}

std::string JobContainers::inspect_image(const std::string& image, const char* format) {
  return engine().must("inspect " + quote(image), {"image", "inspect", "--format", format, image});
}

}  // namespace heddle::job
