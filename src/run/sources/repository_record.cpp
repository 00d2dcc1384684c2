#include "run/sources/repository_record.h"

#include <unistd.h>

#include <cstdio>

#include "protocol/codec.h"
#include "support/base/digest.h"
#include "support/os/files.h"

namespace heddle::sources {
namespace {

/// This folder has `KEY.json` for each repository, and a link to that file for each worktree.
std::string records_folder() {
  return state_directory() + "/repositories";
}

std::string link_for(const std::string& root) {
  return cat(records_folder(), '/', path_key(root), ".last");
}

std::optional<RepositoryRecord> read_repository_record(const std::string& path) {
  try {
    auto record = protocol::unpack<RepositoryRecord>(read_file(path, 16 * kMebibyte));
    return record.key.empty() ? std::nullopt : std::optional(std::move(record));
  } catch (const Error&) {
    return std::nullopt;  // the repository's runs lead to its key again
  }
}

}  // namespace

std::string path_key(const std::string& root) {
  return folder_name_for(file_name(root), root);
}

std::optional<RepositoryRecord> RepositoryRecord::last_at(const std::string& root) {
  return read_repository_record(link_for(root));
}

std::optional<RepositoryRecord> RepositoryRecord::with_key(const std::string& key) {
  return read_repository_record(cat(records_folder(), '/', key, ".json"));
}

std::vector<RepositoryRecord> RepositoryRecord::all() {
  std::vector<RepositoryRecord> records;
  for (const auto& name : list_directory(records_folder())) {
    if (!name.ends_with(".json")) continue;
    if (auto record = read_repository_record(cat(records_folder(), '/', name)))
      records.push_back(std::move(*record));
  }
  return records;
}

Fd RepositoryRecord::lock() {
  make_directories(records_folder(), kPrivateFolder);
  return lock_file(records_folder() + "/lock");
}

void RepositoryRecord::save(const std::string& root) const {
  const auto name = key + ".json";
  const auto draft = records_folder() + "/draft";
  ::unlink(draft.c_str());
  write_file(draft, protocol::pack(*this) + '\n');
  if (std::rename(draft.c_str(), cat(records_folder(), '/', name).c_str()) != 0)
    throw_errno("cannot record the repository");
  // Without the link, the record is only found more slowly.
  if (::symlink(name.c_str(), draft.c_str()) == 0)
    static_cast<void>(std::rename(draft.c_str(), link_for(root).c_str()));
}

}  // namespace heddle::sources
