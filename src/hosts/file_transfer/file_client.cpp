#include "hosts/file_transfer/file_client.h"

#include <fcntl.h>

#include <cstdio>

#include "protocol/codec.h"
#include "storage/entry_directory.h"
#include "storage/file_io.h"
#include "storage/message.h"
#include "support/base/digest.h"
#include "support/git/action_cache.h"
#include "support/git/mirror.h"
#include "support/os/file_digest.h"
#include "support/os/files.h"
#include "support/os/sockets.h"

namespace heddle::file_transfer {
namespace {

using protocol::decoded;

class FarSource : public git::Source {
 public:
  FarSource(const FileClient& line, const protocol::JobSpec& spec, Origin origin,
            FileClient::WaitHooks wait_hooks)
      : line_(line), spec_(spec), origin_(std::move(origin)), wait_hooks_(std::move(wait_hooks)) {}

  void fetch(const std::string& into, const git::Wanted& wanted) const override {
    auto mirror = open_mirror();
    const auto pass_through_mirror = [&] {
      mirror.update(wanted, [&](const std::string& folder, const git::Wanted& missing) {
        receive_objects(folder, missing);
      });
      git::FolderSource(mirror.folder(), "", wait_hooks_.run).fetch(into, wanted);
    };
    try {
      pass_through_mirror();
    } catch (const Error&) {
      // The other machine may have found a mirror of its own damaged, so the retry is not only for
      // this one's sake.
      mirror.discard_if_damaged();
      pass_through_mirror();
    }
  }

  [[nodiscard]] git::Remote::Target resolve(const std::string& name) const override {
    return ask_for_name(name, true);
  }

  [[nodiscard]] std::string find(const std::string& revision) const override {
    return origin_.repository.empty() ? ask_for_name(revision, false).object : "";
  }

  [[nodiscard]] std::unique_ptr<Source> submodule(const std::string& path) const override {
    if (!origin_.repository.empty()) return nullptr;
    return line_.source({origin_.submodule.empty() ? path : cat(origin_.submodule, '/', path)},
                        wait_hooks_);
  }

  void copy_large_files(const Strings& ids, const std::string& store) const override {
    if (!origin_.repository.empty()) return;
    const auto mirror = open_mirror();
    const auto kept = mirror.folder() + "/lfs";
    auto missing = ids;
    std::erase_if(missing, [&](const auto& id) {
      const auto path = git::large_file_path(kept, id);
      if (is_file(path) && to_hex(sha256_of_file(path)) == id) return true;
      remove_tree(path);  // a damaged copy
      return false;
    });
    const auto stream = line_.open(WantLargeFiles{origin_, missing}, wait_hooks_.wait);
    for (const auto& id : missing) {
      const auto size = stream.await_answer();
      if (size.is_null()) continue;
      const auto path = git::large_file_path(kept, id);
      make_directories(parent_path(path));
      const auto draft = kept + "/draft";
      stream.receive_bytes(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC).get(),
                           decoded<std::size_t>(size));
      if (std::rename(draft.c_str(), path.c_str()) != 0) throw_errno("cannot keep an LFS file");
    }
    git::FolderSource(mirror.folder(), "", wait_hooks_.run).copy_large_files(ids, store);
  }

 private:
  void receive_objects(const std::string& folder, const git::Wanted& wanted) const {
    const auto stream = line_.open(WantObjects{origin_, wanted}, wait_hooks_.wait);
    stream.await_answer();
    ::fcntl(stream.fd(), F_SETFD, 0);  // for git to inherit
    git::fetch_objects(wait_hooks_.run, folder, {"--", cat("fd::", stream.fd())}, wanted);
  }

  [[nodiscard]] git::Remote::Target ask_for_name(const std::string& name, bool on_remote) const {
    const auto found =
        line_.open(WantName{origin_, name, on_remote}, wait_hooks_.wait).await_answer();
    return {found["ref"].string(), found["object"].string()};
  }

  [[nodiscard]] git::Mirror open_mirror() const {
    return {spec_.downloads.mirrors,
            origin_.repository.empty()
                ? resolve_path(spec_.store.repository, origin_.submodule)
                : cat(spec_.program.contexts["github"]["server_url"].string(), '/',
                      ascii_lower(origin_.repository)),
            wait_hooks_.run, wait_hooks_.pause};
  }

  const FileClient& line_;
  const protocol::JobSpec& spec_;
  Origin origin_;
  FileClient::WaitHooks wait_hooks_;
};

class FarArtifacts : public storage::ArtifactStore {
 public:
  FarArtifacts(const FileClient& line, std::string folder)
      : line_(line), folder_(std::move(folder)) {}

  [[nodiscard]] std::vector<storage::Artifact> list() const override {
    return decoded<std::vector<storage::Artifact>>(line_.open(ListArtifacts()).await_answer());
  }

  [[nodiscard]] Fd open(int id) const override {
    const auto stream = line_.open(OpenArtifact{id});
    const auto size = decoded<std::size_t>(stream.await_answer());
    Fd file = storage::nameless_file(folder_);
    stream.receive_bytes(file.get(), size);
    return file;
  }

  [[nodiscard]] storage::Artifact save(int file,
                                       const storage::NewArtifact& described) const override {
    const auto size = storage::size_of(file);
    const auto stream = line_.open(SaveArtifact{described, size});
    stream.await_answer();
    try {
      stream.send_bytes(file, size);
    } catch (const Error&) {
      stream.await_answer();  // which says why the other side took no more
      throw;
    }
    return decoded<storage::Artifact>(stream.await_answer());
  }

  void remove(int id) const override { line_.open(DeleteArtifact{id}).await_answer(); }

 private:
  const FileClient& line_;
  std::string folder_;
};

}  // namespace

Stream FileClient::open(const Request& request, Stream::Wait wait) const {
  auto [ours, theirs] = SocketPair::open();
  {
    const std::scoped_lock lock(mutex_);
    // If the remote agent has gone, so has the other end of the stream.
    static_cast<void>(storage::send_message(socket_, {{}, std::move(theirs)}));
  }
  Stream stream(std::move(ours), std::move(wait));
  stream.send(protocol::encode(request));
  return stream;
}

void FileClient::fetch_action(const std::string& repository, const std::string& ref,
                              const std::string& folder, const Stream::Wait& wait) const {
  const auto commits = git::ActionCache::folder_of(spec_.downloads, repository);
  auto at_hand = list_directory(commits);
  std::erase_if(at_hand, [](const std::string& name) { return !git::is_commit_id(name); });
  const auto stream = open(WantAction{repository, ref, at_hand}, wait);
  const auto commit = stream.await_answer().string();
  const auto kept = cat(commits, '/', commit);
  if (has(at_hand, commit)) {
    copy_tree(kept, folder);
    return;
  }
  stream.receive_tree(folder);
  if (commit.empty()) return;
  make_directories(commits, kPrivateFolder);
  const auto draft = cat(commits, "/draft-", random_token());
  copy_tree(folder, draft);
  if (std::rename(draft.c_str(), kept.c_str()) != 0) remove_tree(draft);  // another job was first
}

std::unique_ptr<git::Source> FileClient::source(Origin origin, WaitHooks wait_hooks) const {
  return std::make_unique<FarSource>(*this, spec_, std::move(origin), std::move(wait_hooks));
}

std::unique_ptr<storage::ArtifactStore> FileClient::artifacts() const {
  return std::make_unique<FarArtifacts>(*this, spec_.store.caches);
}

}  // namespace heddle::file_transfer
