#include "hosts/file_transfer/line.h"

#include <fcntl.h>

#include <cstdio>

#include "protocol/codec.h"
#include "storage/file_io.h"
#include "storage/message.h"
#include "storage/shelf.h"
#include "support/base/digest.h"
#include "support/git/action_cache.h"
#include "support/git/mirror.h"
#include "support/os/file_digest.h"
#include "support/os/files.h"
#include "support/os/sockets.h"

namespace heddle::supply {
namespace {

using protocol::decoded;

class FarSource : public downloads::Source {
 public:
  FarSource(const Line& line, const protocol::JobSpec& spec, Origin origin, Line::Patience patience)
      : line_(line), spec_(spec), origin_(std::move(origin)), patience_(std::move(patience)) {}

  void fetch(const std::string& into, const downloads::Wanted& wanted) const override {
    auto mirror = open_mirror();
    const auto pass_through_mirror = [&] {
      mirror.update(wanted, [&](const std::string& folder, const downloads::Wanted& missing) {
        receive_objects(folder, missing);
      });
      downloads::FolderSource(mirror.folder(), "", patience_.run).fetch(into, wanted);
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

  [[nodiscard]] downloads::Remote::Target resolve(const std::string& name) const override {
    return ask_for_name(name, true);
  }

  [[nodiscard]] std::string find(const std::string& revision) const override {
    return origin_.repository.empty() ? ask_for_name(revision, false).object : "";
  }

  [[nodiscard]] std::unique_ptr<Source> submodule(const std::string& path) const override {
    if (!origin_.repository.empty()) return nullptr;
    return line_.source({origin_.submodule.empty() ? path : cat(origin_.submodule, '/', path)},
                        patience_);
  }

  void copy_large_files(const Strings& ids, const std::string& store) const override {
    if (!origin_.repository.empty()) return;
    const auto mirror = open_mirror();
    const auto kept = mirror.folder() + "/lfs";
    auto missing = ids;
    std::erase_if(missing, [&](const auto& id) {
      const auto path = downloads::large_file_path(kept, id);
      if (is_file(path) && to_hex(sha256_of_file(path)) == id) return true;
      remove_tree(path);  // a damaged copy
      return false;
    });
    const auto stream = line_.open(WantLargeFiles{origin_, missing}, patience_.wait);
    for (const auto& id : missing) {
      const auto size = stream.await_answer();
      if (size.is_null()) continue;
      const auto path = downloads::large_file_path(kept, id);
      make_directories(parent_path(path));
      const auto draft = kept + "/draft";
      stream.receive_bytes(open_file(draft, O_WRONLY | O_CREAT | O_TRUNC).get(),
                           decoded<std::size_t>(size));
      if (std::rename(draft.c_str(), path.c_str()) != 0) throw_errno("cannot keep an LFS file");
    }
    downloads::FolderSource(mirror.folder(), "", patience_.run).copy_large_files(ids, store);
  }

 private:
  void receive_objects(const std::string& folder, const downloads::Wanted& wanted) const {
    const auto stream = line_.open(WantObjects{origin_, wanted}, patience_.wait);
    stream.await_answer();
    ::fcntl(stream.fd(), F_SETFD, 0);  // for git to inherit
    downloads::fetch_objects(patience_.run, folder, {"--", cat("fd::", stream.fd())}, wanted);
  }

  [[nodiscard]] downloads::Remote::Target ask_for_name(const std::string& name,
                                                       bool on_remote) const {
    const auto found =
        line_.open(WantName{origin_, name, on_remote}, patience_.wait).await_answer();
    return {found["ref"].string(), found["object"].string()};
  }

  [[nodiscard]] downloads::Mirror open_mirror() const {
    return {spec_.downloads.mirrors,
            origin_.repository.empty()
                ? resolve_path(spec_.store.repository, origin_.submodule)
                : cat(spec_.program.contexts["github"]["server_url"].string(), '/',
                      ascii_lower(origin_.repository)),
            patience_.run, patience_.pause};
  }

  const Line& line_;
  const protocol::JobSpec& spec_;
  Origin origin_;
  Line::Patience patience_;
};

class FarArtifacts : public blobs::ArtifactKeeper {
 public:
  FarArtifacts(const Line& line, std::string folder) : line_(line), folder_(std::move(folder)) {}

  [[nodiscard]] std::vector<blobs::Artifact> list() const override {
    return decoded<std::vector<blobs::Artifact>>(line_.open(ListArtifacts()).await_answer());
  }

  [[nodiscard]] Fd open(int id) const override {
    const auto stream = line_.open(OpenArtifact{id});
    const auto size = decoded<std::size_t>(stream.await_answer());
    Fd file = blobs::nameless_file(folder_);
    stream.receive_bytes(file.get(), size);
    return file;
  }

  [[nodiscard]] blobs::Artifact save(int file, const blobs::NewArtifact& described) const override {
    const auto size = blobs::size_of(file);
    const auto stream = line_.open(SaveArtifact{described, size});
    stream.await_answer();
    try {
      stream.send_bytes(file, size);
    } catch (const Error&) {
      stream.await_answer();  // which says why the other side took no more
      throw;
    }
    return decoded<blobs::Artifact>(stream.await_answer());
  }

  void remove(int id) const override { line_.open(DeleteArtifact{id}).await_answer(); }

 private:
  const Line& line_;
  std::string folder_;
};

}  // namespace

Stream Line::open(const Request& request, Stream::Wait wait) const {
  auto [ours, theirs] = SocketPair::open();
  {
    const std::scoped_lock lock(mutex_);
    // If the steward has gone, so has the other end of the stream.
    static_cast<void>(blobs::send_message(socket_, {{}, std::move(theirs)}));
  }
  Stream stream(std::move(ours), std::move(wait));
  stream.send(protocol::encode(request));
  return stream;
}

void Line::fetch_action(const std::string& repository, const std::string& ref,
                        const std::string& folder, const Stream::Wait& wait) const {
  const auto commits = downloads::ActionCache::folder_of(spec_.downloads, repository);
  auto at_hand = list_directory(commits);
  std::erase_if(at_hand, [](const std::string& name) { return !downloads::is_commit_id(name); });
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

std::unique_ptr<downloads::Source> Line::source(Origin origin, Patience patience) const {
  return std::make_unique<FarSource>(*this, spec_, std::move(origin), std::move(patience));
}

std::unique_ptr<blobs::ArtifactKeeper> Line::artifacts() const {
  return std::make_unique<FarArtifacts>(*this, spec_.store.caches);
}

}  // namespace heddle::supply
