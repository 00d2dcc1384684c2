#include "storage/artifact_content.h"

#include <sys/stat.h>

#include "storage/destination.h"
#include "storage/zip_reader.h"
#include "storage/zip_writer.h"

namespace heddle::storage {
namespace {

bool is_zip(const Artifact& artifact) {
  return among(artifact.mime_type,
               "application/zip application/zip-compressed application/x-zip-compressed");
}

}  // namespace

ArtifactContent::ArtifactContent(Artifact artifact, Fd file, Pulse pulse, bool unzip)
    : artifact_(std::move(artifact)),
      file_(std::move(file)),
      pulse_(std::move(pulse)),
      unzip_(unzip && is_zip(artifact_)) {}

bool ArtifactContent::matches_digest() const {
  return digest_of(file_.get(), size_of(file_.get()), pulse_) == artifact_.digest;
}

std::vector<ZipEntry> ArtifactContent::entries() const {
  if (unzip_) return zip_entries(file_.get());
  const bool needs_suffix = is_zip(artifact_) && !artifact_.name.ends_with(".zip");
  return {{artifact_.name + (needs_suffix ? ".zip" : ""), size_of(file_.get()), 0644,
           zip_time(static_cast<std::time_t>(artifact_.created))}};
}

void ArtifactContent::read(const ZipEntry& entry, const Sink& sink) const {
  const Sink pulsing = [&](std::string_view bytes) {
    pulse_();
    sink(bytes);
  };
  if (unzip_) {
    read_zip_entry(file_.get(), entry, pulsing);
  } else {
    read_range(file_.get(), 0, entry.size, pulsing);
  }
}

std::size_t ArtifactContent::unpack(const std::string& folder, const Layout& layout) const {
  try {
    Destination destination({folder});
    const auto root = layout.own_folder ? path_of_entry(folder, artifact_.name) : folder;
    destination.create_folder(root);
    std::size_t files = 0;
    for (const auto& entry : entries()) {
      pulse_();
      const auto path = path_of_entry(root, entry.name);
      if (entry.name.ends_with('/')) {
        destination.create_folder(path);
        continue;
      }
      if (path == root) throw Error(cat(quote(entry.name), " is no name for a file"));
      const bool executable = layout.keep_executable && (entry.mode & S_IXUSR) != 0;
      const Fd file = destination.create_file(path, executable ? 0777 : 0666);
      read(entry, [&, write = sink_into(file.get(), path)](std::string_view bytes) {
        write(bytes);
        if (layout.watcher) layout.watcher(bytes);
      });
      ++files;
    }
    return files;
  } catch (const Error& error) {
    throw Error(cat("cannot unpack the artifact ", quote(artifact_.name), ": ", error.what()));
  }
}

}  // namespace heddle::storage
