// An engine opens paths with the user's rights, while the job's processes may be turning them into
// links. So it gets no path from an untrusted job that the job can still change.

#include <sys/stat.h>
#include <unistd.h>

#include "job/isolation/injected_programs.h"
#include "job/isolation/sandbox.h"
#include "job/isolation/untrusted_options.h"
#include "job/supervisor/job_containers.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/file_digest.h"
#include "support/os/files.h"

namespace heddle::job {

void JobContainers::restrict(Launch& launch) {
  launch.variables = client_variables();
  launch.add({"--cap-drop=MKNOD", "--cap-drop=NET_RAW"});
  if (engine().is_podman()) {
    launch.add({"--http-proxy=false"});
    return;
  }
  // With these, an image has NVIDIA's runtime add further devices.
  for (const auto& name : words("MOFED GDS NVSWITCH GDRCOPY"))
    launch.add({cat("--env=NVIDIA_", name, "=disabled")});
  launch.add({"--env=NVIDIA_IMEX_CHANNELS="});
}

void JobContainers::mount_through_links(Launch& launch) const {
  const auto top = parent_path(protocol::kActionWorkspace);
  const auto links = cat(workspace_.private_scratch(), '/', launch.name);
  make_directories(cat(links, '/', file_name(protocol::kActionScratch)));
  ::chmod(links.c_str(), 0755);
  for (const auto& [folder, inside] : {std::pair(workspace_.path(), protocol::kActionWorkspace),
                                       {workspace_.temp(), protocol::kActionTemp},
                                       {workspace_.home(), protocol::kContainerHome}}) {
    const auto target = resolve_path(kRootInside, relative_path(folder, workspace_.root()));
    if (::symlink(target.c_str(), cat(links, '/', file_name(inside)).c_str()) != 0)
      throw_errno("cannot prepare the action's folders");
  }
  launch.add(isolation::volume(links, top, true));
  launch.add(isolation::volume(workspace_.root(), kRootInside));
}

std::string JobContainers::copy_context(const std::string& context) {
  auto copy = cat(workspace_.drafts(), "/context-", ++launches_);
  make_directories(copy);
  isolation::Sandbox sandbox{spec_.isolation.hidden,
                             {{workspace_.root(), true}, {copy, false}},
                             spec_.isolation.secret_files,
                             {},
                             copy,
                             true};
  for (const auto& [name, folder] : spec_.local_repositories) {
    if (!folder.empty()) sandbox.mounts.push_back({folder, true});
  }
  const auto copied = relay_.runner()(
      sandbox.command({"/bin/cp", "-RP", "--preserve=mode", "--", context + "/.", copy}));
  if (copied.exit_code != 0)
    throw Error("cannot copy the action's files: " + printable(first_line(trim(copied.err))));
  for (const auto& name : list_directory(copy)) {
    const auto path = cat(copy, '/', name);
    if (name.ends_with("ignore") && (is_symlink(path) || !is_file(path))) remove_tree(path);
  }
  return copy;
}

std::string JobContainers::build_untrusted(const std::string& dockerfile) {
  // Docker's engine fetches what FROM, COPY --from and ADD name, also in a base image's ONBUILD,
  // and its builds cannot be denied the raw sockets that get round the job's closed routes.
  if (!engine().is_podman()) {
    throw Error(
        "an untrusted job cannot build a Dockerfile with Docker, whose builds can reach the host's "
        "network; install podman on this host, or give the action an image that is already built "
        "(image: docker://...)");
  }
  const auto name = file_name(dockerfile);
  const auto context = copy_context(parent_path(dockerfile));
  const auto file = cat(context, '/', name);
  // podman passes such a file through the host's C preprocessor.
  if (name.ends_with(".in") || is_symlink(file) || !is_file(file)) {
    throw Error(cat("an untrusted job cannot build ", quote(name),
                    ": a Dockerfile must be no link, and its name must not end with .in"));
  }
  const auto policy = workspace_.private_scratch() + "/policy.json";
  write_file(policy, isolation::policy_without_paths());
  const Strings arguments = {"--isolation=oci",
                             "--layers=false",
                             "--http-proxy=false",
                             "--signature-policy",
                             policy,
                             "--file",
                             file,
                             context};
  // This keeps `RUN --mount=type=cache` from what other builds share.
  StringMap variables = {{"TMPDIR", workspace_.drafts()}};
  overlay(variables, client_variables());
  return build("untrusted-action",
               cat(join(spec_.store.scopes), '\n', name, sha256_of_tree(context)), arguments,
               variables);
}

}  // namespace heddle::job
