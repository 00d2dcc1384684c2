// What the containers of a job get of the host's files.

#include <algorithm>

#include "job/isolation/host_files.h"
#include "job/isolation/injected_programs.h"
#include "job/supervisor/job_containers.h"
#include "support/os/files.h"

namespace heddle::job {

void JobContainers::cover(Launch& launch, const std::string& hidden,
                          const std::string& target) const {
  if (!launch.take_target(target)) return;
  const bool is_folder = is_directory(hidden) || !exists(hidden);
  const auto blank = workspace_.private_scratch() + (is_folder ? "/empty-folder" : "/empty-file");
  if (is_folder) {
    make_directories(blank);
  } else {
    write_file(blank, "");
  }
  launch.add(isolation::volume(blank, target, true));
}

void JobContainers::add_volume(Launch& launch, const std::string& source, std::string_view target,
                               bool read_only) const {
  if (!launch.take_target(target)) return;
  launch.add(isolation::volume(source, target, read_only));
  if (!source.starts_with('/')) return;
  const auto folder = real_path(source);
  for (const auto& file : spec_.isolation.secret_files) {
    if (const auto real = real_path(file); is_file(real) && is_within(real, folder))
      cover(launch, real, resolve_path(target, relative_path(real, folder)));
  }
}

void JobContainers::add_mounts(Launch& launch) const {
  // Of two mounts of one path the later counts, and `add_volume` takes the first.
  auto mounts = spec_.isolation.mounts;
  std::ranges::reverse(mounts);
  for (const auto& mount : mounts) add_volume(launch, mount.path, mount.path, mount.read_only);
}

isolation::HostFiles JobContainers::host_files() const {
  std::vector<protocol::Mount> open;
  for (const auto& [name, folder] : spec_.local_repositories) {
    if (!folder.empty()) open.push_back({folder, true});
  }
  open.insert(open.end(), spec_.isolation.mounts.begin(), spec_.isolation.mounts.end());
  open.insert(open.end(), {{workspace_.root(), false}, {workspace_.path(), false}});
  return {spec_.isolation, std::move(open)};
}

void JobContainers::add_named_volume(Launch& launch, const isolation::VolumeRequest& wanted) {
  auto& resources = record().resources;
  if (!std::exchange(resources.has_volumes, true)) record().save();
  log_.line(cat("The volume ", quote(wanted.source),
                " ends with this job; to keep files, use actions/cache or a mount"));
  add_volume(launch, resources.volume_prefix() + wanted.source, wanted.target, wanted.read_only);
}

void JobContainers::add_host_volume(Launch& launch, const isolation::HostFiles& files,
                                    const isolation::VolumeRequest& wanted) {
  const auto& [source, target, read_only] = wanted;
  // The sandbox has these to itself, too.
  if (among(source, "/tmp /var/tmp")) {
    log_.warn(cat("a job does not see this machine's ", quote(source),
                  ", so the container gets an empty folder for it"));
    if (launch.take_target(target)) launch.add({"--volume", target});
    return;
  }
  const auto subject = "the volume " + quote(source);
  if (!exists(source)) files.prepare_missing(source, subject);
  const auto access = files.check(source, subject);
  if (!access) {
    log_.warn(cat("this machine has no ", quote(source),
                  ", so the container gets an empty folder for it, which is read-only"));
    cover(launch, source, target);
    return;
  }
  if (access->read_only && !read_only) {
    log_.warn(cat(subject,
                  " is read-only; to let jobs write there, name it in --mount or the setting "
                  "\"mounts\""));
  }
  const auto inside = [&](const std::string& part) {
    return resolve_path(wanted.target, relative_path(part, access->path));
  };
  add_volume(launch, access->path, target, access->read_only || read_only);
  for (const auto& part : access->hidden_parts) cover(launch, part, inside(part));
  for (const auto& part : access->read_only_parts) add_volume(launch, part, inside(part), true);
  launch.writes_job_folders |=
      !access->read_only && (is_within(access->path, real_path(workspace_.root())) ||
                             is_within(access->path, real_path(workspace_.path())));
}

void JobContainers::add_requested_files(Launch& launch, const isolation::TrustedOptions& wanted) {
  if (wanted.volumes.empty() && wanted.env_files.empty()) return;
  const auto files = host_files();
  for (const auto& file : wanted.env_files) {
    const auto subject = "--env-file " + quote(file);
    if (const auto access = files.check(file, subject); access && is_file(access->path)) {
      const auto copy = cat(workspace_.private_scratch(), '/', next_name(), ".env");
      write_file(copy, isolation::admit_env_file(read_file(access->path, kMebibyte)));
      launch.add({"--env-file", copy});
    } else {
      log_.warn(subject + " is left out: this machine has no such file");
    }
  }
  for (const auto& volume : wanted.volumes) {
    if (volume.source.starts_with('/')) {
      add_host_volume(launch, files, volume);
    } else if (!volume.source.empty()) {
      add_named_volume(launch, volume);
    } else if (launch.take_target(volume.target)) {
      launch.add({"--volume", volume.target});
    }
  }
}

}  // namespace heddle::job
