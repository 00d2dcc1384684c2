#include "job/isolation/job_containers/container_images.h"

#include <algorithm>

#include "job/isolation/common/shipped_files.h"
#include "job/isolation/container/untrusted_options.h"
#include "job/isolation/engines/image_names.h"
#include "job/isolation/sandbox/sandbox.h"
#include "job/log/stopped.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/file_digest.h"
#include "support/os/files.h"

namespace heddle::isolation {
namespace {

/// An engine can confine a build only in both ways at once.
bool may_build_freely(const protocol::JobPolicy& policy) {
  return policy.host_paths && policy.host_network;
}

Strings followed_by(Strings first, const Strings& more) {
  first.insert(first.end(), more.begin(), more.end());
  return first;
}

}  // namespace

std::string ContainerImages::obtain(const std::string& image, const Engine::Login& login) {
  auto used = substitute_image(image, job_.spec.isolation.images);
  if (used != image) job_.log.line(cat("Using the image ", used, " for ", image));
  if (auto known = engine_->find_image(used); !known.empty()) return known;
  // The host's settings chose any other image.
  const bool is_the_workflows = used == image && image != job_.spec.isolation.runner_base;
  if (is_the_workflows && !job_.policy().host_network) check_registry(image);
  job_.log.line("Pulling " + used);
  // A login is for the registry that the workflow names.
  return engine_->pull(used, used == image ? login : Engine::Login(),
                       job_.workspace.private_scratch() + "/login",
                       is_the_workflows ? engine_.client_variables() : StringMap());
}

std::string ContainerImages::build(const std::string& name, const std::string& identity,
                                   const Strings& arguments, const StringMap& variables) {
  auto image = cat("localhost/heddle-", name, ':', to_hex(sha256(identity)).substr(0, 16));
  if (engine_->has_image(image)) return image;
  job_.log.line("Building " + image);
  auto command =
      engine_->command(followed_by({"build", "--force-rm", "--tag", image}, arguments), variables);
  // The runner image is built from heddle's own file.
  if (!job_.policy().host_network && name != "runner")
    command = networks_.confine_build(std::move(command));
  const auto exit = job_.commands.run_logged(command);
  if (exit.stopped) throw job::Stopped();
  if (exit.code != 0)
    throw Error(cat(engine_->name(), " cannot build the ", name, " image; the log says why"));
  return image;
}

std::string ContainerImages::runner_image() {
  const auto base = obtain(job_.spec.isolation.runner_base, {});
  const auto user = engine_->traits().runner_user;
  const auto folder = job_.workspace.private_scratch() + "/runner";
  make_directories(folder);
  write_file(folder + "/Containerfile", runner_containerfile());
  const auto base_id = engine_->inspect_image(base, "{{.Id}}");
  return build("runner", cat(runner_containerfile(), base_id, user),
               followed_by(engine_->traits().build_options,
                           {"--build-arg", "BASE=" + base, "--build-arg", cat("RUNNER_UID=", user),
                            "--file", folder + "/Containerfile", folder}));
}

std::string ContainerImages::build_action(const std::string& dockerfile) {
  if (!may_build_freely(job_.policy())) return build_confined_action(dockerfile);
  engine_->prepare_base_images(dockerfile);
  const auto context = parent_path(dockerfile);
  return build("action", cat(file_name(dockerfile), sha256_of_tree(context)),
               followed_by(engine_->traits().build_options,
                           engine_->without_proxy_logins({"--file", dockerfile, context})));
}

// An engine opens paths with the user's rights, while the job's processes may be turning them into
// links. So the engine gets no path that the job can still change.
std::string ContainerImages::build_confined_action(const std::string& dockerfile) {
  const auto options = engine_->confined_build_options(job_.workspace.private_scratch());
  const auto name = file_name(dockerfile);
  const auto context = copy_context(parent_path(dockerfile));
  const auto file = cat(context, '/', name);
  // podman passes a file that ends with .in through the host's C preprocessor.
  if (name.ends_with(".in") || is_symlink(file) || !is_file(file)) {
    throw Error(cat("an untrusted job cannot build ", quote(name),
                    ": a Dockerfile must be no link, and its name must not end with .in"));
  }
  // This keeps `RUN --mount=type=cache` from what other builds share.
  StringMap variables = {{"TMPDIR", job_.workspace.drafts()}};
  overlay(variables, engine_.client_variables());
  return build("untrusted-action",
               cat(join(job_.spec.store.scopes), '\n', name, sha256_of_tree(context)),
               followed_by(options, {"--file", file, context}), variables);
}

std::string ContainerImages::image_of(const ContainerSpec& container) {
  auto& known = images_[container.image];
  if (known.empty())
    known = container.image.empty() ? runner_image() : obtain(container.image, container.login);
  return known;
}

std::string ContainerImages::action_image(const protocol::RunContainer& action) {
  // Only the action's image may say that it wants GPUs. A job whose builds are confined keeps to
  // the first engine, which can confine them.
  const auto is_nvidia = [](const auto& gpu) { return gpu.vendor == protocol::kNvidia; };
  if (may_build_freely(job_.policy()) && std::ranges::any_of(job_.gpus.reachable(), is_nvidia))
    engine_.prefer_gpus();
  if (!action.dockerfile.empty()) return build_action(action.dockerfile);
  if (action.image.empty() || action.image.starts_with('-'))
    throw Error(cat(quote(action.image), " is no image"));
  if (!job_.policy().host_paths) check_image_name(action.image);
  return obtain(action.image, {});
}

std::string ContainerImages::copy_context(const std::string& context) {
  auto copy = cat(job_.workspace.drafts(), "/context-", ++contexts_);
  make_directories(copy);
  Sandbox sandbox{.hidden = job_.spec.isolation.hidden,
                  .mounts = {{job_.workspace.root(), true}, {copy, false}},
                  .secret_files = job_.spec.isolation.secret_files,
                  .home = copy};
  std::ranges::copy(job_.local_repositories(), std::back_inserter(sandbox.mounts));
  const auto copied = job_.commands.runner()(
      sandbox.command({"/bin/cp", "-RP", "--preserve=mode", "--", context + "/.", copy}));
  if (copied.exit_code != 0)
    throw Error("cannot copy the action's files: " + printable(first_line(trim(copied.err))));
  for (const auto& name : list_directory(copy)) {
    const auto path = cat(copy, '/', name);
    if (name.ends_with("ignore") && (is_symlink(path) || !is_file(path))) remove_tree(path);
  }
  return copy;
}

}  // namespace heddle::isolation
