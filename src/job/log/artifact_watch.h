#pragma once

#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "job/log/result_collector.h"
#include "storage/artifact_content.h"

namespace heddle::worker {

/// The job's store, with an eye on the artifacts that pass, whichever action uploads them. They are
/// read, and their names masked, here because only the job knows its secrets and its sources.
class ArtifactWatch : public blobs::Store {
 public:
  ArtifactWatch(blobs::Store& store, const protocol::Secrets& secrets)
      : store_(store), secrets_(secrets) {}

  /// Reads those that have been uploaded since the last call, but for files that the job has itself
  /// downloaded: those are another job's results.
  void read_into(ResultCollector& results);

  blobs::Upload begin_upload() override;
  void discard(int upload) override;
  bool save_cache(int upload, const std::string& key, const std::string& version) override;
  blobs::Artifact save_artifact(int upload, const blobs::NewArtifact& described) override;
  Fd open_artifact(int id) override;

  bool has_cache(const std::string& key, const std::string& version) override {
    return store_.has_cache(key, version);
  }
  std::optional<blobs::CacheEntry> find_cache(const Strings& keys,
                                              const std::string& version) override {
    return store_.find_cache(keys, version);
  }
  std::vector<blobs::Artifact> artifacts() override { return store_.artifacts(); }
  void delete_artifact(int id) override { store_.delete_artifact(id); }

 private:
  /// A file's name without its folders, its size and its checksum.
  using Identity = std::tuple<std::string, std::size_t, std::size_t>;

  [[nodiscard]] static Identity identity_of(const blobs::ZipEntry& entry);
  [[nodiscard]] Fd take(int upload);
  void read(const std::string& name, const blobs::ArtifactContent& content,
            ResultCollector& results);

  blobs::Store& store_;
  const protocol::Secrets& secrets_;
  std::mutex mutex_;
  std::map<int, Fd> uploads_;
  std::vector<std::pair<blobs::Artifact, Fd>> saved_;
  std::set<Identity> downloaded_;
};

}  // namespace heddle::worker
