#include "job/actions/artifact/artifact_zip.h"

#include "job/actions/common/source_file.h"
#include "job/actions/common/storage_step.h"
#include "storage/names.h"
#include "storage/zip_writer.h"

namespace heddle::actions {

ArtifactZip::ArtifactZip(const Invocation& step)
    : step_(step),
      level_(std::stoi(chosen_input(step, "compression-level", "0 1 2 3 4 5 6 7 8 9", "6"))) {}

void ArtifactZip::add_file(const std::string& name, const std::string& path) {
  storage::check_artifact_path(name);
  members_[name] = path;
}

void ArtifactZip::add_artifact(const storage::Artifact& artifact, const std::string& prefix) {
  const auto content = std::make_shared<const storage::ArtifactContent>(
      artifact, step_.job.store().open_artifact(artifact.id), pulse_of(step_));
  for (const auto& entry : content->entries())
    members_[prefix + entry.name] = Inherited{content, entry};
}

std::size_t ArtifactZip::drop_hidden() {
  return std::erase_if(members_,
                       [](const auto& member) { return contains('/' + member.first, "/."); });
}

void ArtifactZip::write(int file, const std::string& shown_as) const {
  const auto pulse = pulse_of(step_);
  std::size_t total = 0;
  for (const auto& [name, member] : members_) {
    if (const auto* inherited = std::get_if<Inherited>(&member)) {
      total += inherited->entry.size;
    } else if (struct stat status{}; ::stat(std::get<std::string>(member).c_str(), &status) == 0) {
      total += static_cast<std::size_t>(status.st_size);
    }
  }
  Meter meter(step_, "packing", total);
  storage::ZipWriter zip(file, shown_as, level_);
  for (const auto& [name, member] : members_) {
    if (const auto* inherited = std::get_if<Inherited>(&member)) {
      const auto& entry = inherited->entry;
      zip.add({name, entry.size, entry.mode, entry.modified}, [&](const storage::Sink& sink) {
        inherited->content->read(entry, meter.before(sink));
      });
    } else {
      const SourceFile source(std::get<std::string>(member));
      const auto& status = source.status();
      zip.add({name, source.size(), status.st_mode & 0777U, storage::zip_time(status.st_mtime)},
              [&](const storage::Sink& sink) { source.read(meter.before(sink), pulse); });
    }
  }
  zip.finish();
}

}  // namespace heddle::actions
