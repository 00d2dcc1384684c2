#include "hosts/file_transfer/file_server.h"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <utility>

#include "hosts/file_transfer/requests.h"
#include "hosts/file_transfer/stream.h"
#include "protocol/codec.h"
#include "storage/artifacts.h"
#include "storage/file_io.h"
#include "storage/message.h"
#include "storage/names.h"
#include "support/base/units.h"
#include "support/git/action_cache.h"
#include "support/git/anonymous_git.h"
#include "support/git/git.h"
#include "support/git/git_variables.h"
#include "support/git/mirror.h"
#include "support/git/project_source.h"
#include "support/os/files.h"
#include "support/os/machine.h"

namespace heddle::file_transfer {
namespace {

constexpr std::size_t kLongestRequest = 8 * kMebibyte;
/// GitHub's limit.
constexpr int kMostArtifacts = 500;
/// What an artifact must leave free, so that the run can still write its journal.
constexpr std::size_t kDiskReserve = 256 * kMebibyte;

void pause_briefly() {
  ::poll(nullptr, 0, 20);
}

class FileServer {
 public:
  FileServer(const Stream& stream, AllowedFiles grant)
      : stream_(stream), grant_(std::move(grant)), artifacts_(grant_.artifacts, grant_.job) {}

  void operator()(const WantAction& want) const {
    auto folder =
        lookup(grant_.local_repositories, cat(ascii_lower(want.repository), '@', want.ref));
    std::string commit;
    if (folder.empty()) {
      folder =
          git::ActionCache(grant_.downloads, grant_.token, to_servers_, [](const std::string&) {
          }).fetch(want.repository, want.ref);
      commit = file_name(folder);
    }
    stream_.answer(commit);
    if (commit.empty() || !has(want.at_hand, commit))
      stream_.send_tree(folder, grant_.secret_files);
  }

  void operator()(const WantName& want) const {
    git::Remote::Target target;
    if (!want.origin.repository.empty()) {
      target = on_server(want.origin).resolve(want.name);
    } else if (const auto folder = folder_of(want.origin); !folder.empty()) {
      target = want.on_remote ? project_in(folder).resolve(want.name)
                              : git::Remote::Target{"", find_public(folder, want.name)};
    }
    stream_.answer(expr::Object{{"ref", target.ref}, {"object", target.object}});
  }

  void operator()(const WantObjects& want) const {
    if (want.origin.repository.empty()) {
      // The stream serves one upload. After a failure the host asks again.
      bool is_used = false;
      project_in(existing_folder_of(want.origin))
          .provide(want.wanted, [&](const std::string& folder, const std::string& extra_objects) {
            if (std::exchange(is_used, true) || !upload_pack(folder, extra_objects))
              throw Error("git cannot send the project's objects");
          });
      return;
    }
    const auto server = on_server(want.origin);
    git::Mirror mirror(grant_.downloads.mirrors,
                       cat("relay ", grant_.server, '/', ascii_lower(want.origin.repository)),
                       run_plainly, pause_briefly);
    mirror.update(want.wanted, [&](const std::string& into, const git::Wanted& missing) {
      server.fetch(into, missing);
    });
    if (!upload_pack(mirror.folder(), "")) mirror.discard_if_damaged();
  }

  void operator()(const WantLargeFiles& want) const {
    const auto stores = in_folder(existing_folder_of(want.origin)).large_file_stores();
    for (const auto& id : want.ids) {
      if (!git::is_commit_id(id)) throw Error(cat(quote(id), " is no id of an LFS object"));
      const auto store = std::ranges::find_if(
          stores, [&](const auto& each) { return is_file(git::large_file_path(each, id)); });
      if (store == stores.end()) {
        stream_.answer({});
      } else {
        send_file(open_file(git::large_file_path(*store, id), O_RDONLY));
      }
    }
  }

  void operator()(const ListArtifacts& /*want*/) const {
    stream_.answer(protocol::encode(artifacts_.list()));
  }
  void operator()(const OpenArtifact& want) const { send_file(artifacts_.open(want.id)); }

  void operator()(const SaveArtifact& want) const {
    storage::check_artifact_name(want.described.name);
    if (std::ranges::count(artifacts_.list(), grant_.job, &storage::Artifact::job) >=
        kMostArtifacts)
      throw Error(cat("a job can have at most ", kMostArtifacts, " artifacts"));
    if (const auto disk = disk_capacity(grant_.artifacts);
        disk && disk->available < want.size + kDiskReserve)
      throw storage::DiskFull(cat("the disk of the machine that started the run is too full for ",
                                  format_bytes(want.size), " more"));
    const Fd file = storage::nameless_file(grant_.artifacts);
    stream_.answer({});
    stream_.receive_bytes(file.get(), want.size);
    stream_.answer(protocol::encode(artifacts_.save(file.get(), want.described)));
  }

  void operator()(const DeleteArtifact& want) const {
    artifacts_.remove(want.id);
    stream_.answer({});
  }

 private:
  /// git sends any object whose whole id is known, so no id is told of what only the index, a stash
  /// or a reflog has.
  [[nodiscard]] std::string find_public(const std::string& folder, const std::string& name) const {
    if (name.find_first_of(std::string_view(":@^~{\0", 6)) != std::string::npos) return {};
    auto object = in_folder(folder).find(name);
    if (object.empty() || git::is_commit_id(name)) return object;
    const auto holders = git::Git::for_transfer(run_plainly, folder)
                             .attempt({"for-each-ref", "--count=1", "--contains=" + object,
                                       "refs/heads", "refs/tags", "refs/remotes", "refs/pull"});
    return holders.out.empty() ? "" : object;
  }

  /// Empty unless it is the project or one of its submodules. Another repository may lie inside it.
  [[nodiscard]] std::string folder_of(const Origin& origin) const {
    const auto root = real_path(grant_.sources.repository);
    auto folder = real_path(resolve_path(root, origin.submodule));
    for (auto inner = folder; inner != root;) {
      if (!is_within(inner, root) || !exists(inner + "/.git")) return {};
      const auto above = git::Git::for_transfer(run_plainly, inner)
                             .attempt({"rev-parse", "--show-superproject-working-tree"});
      if (above.out.empty() || first_line(above.out).size() >= inner.size()) return {};
      inner = first_line(above.out);
    }
    return folder;
  }

  [[nodiscard]] std::string existing_folder_of(const Origin& origin) const {
    auto folder = folder_of(origin);
    if (folder.empty())
      throw Error(cat(quote(origin.submodule), " is no submodule of the project"));
    return folder;
  }

  [[nodiscard]] git::FolderSource in_folder(const std::string& folder) const {
    return {folder, grant_.sources.extra_objects, run_plainly};
  }
  [[nodiscard]] git::ProjectSource project_in(const std::string& folder) const {
    return {{folder, grant_.sources.extra_objects, grant_.sources.remote},
            grant_.downloads,
            to_servers_,
            pause_briefly};
  }
  [[nodiscard]] git::ServerSource on_server(const Origin& origin) const {
    return {{grant_.server, origin.repository, origin.token, to_servers_}, to_servers_};
  }

  void send_file(const Fd& file) const {
    const auto size = storage::size_of(file.get());
    stream_.answer(size);
    stream_.send_bytes(file.get(), size);
  }

  /// Returns whether git has succeeded.
  [[nodiscard]] bool upload_pack(const std::string& folder,
                                 const std::string& extra_objects) const {
    auto command =
        git::Git(folder, with_alternate_objects(extra_objects))
            .command(words(cat(git::upload_pack_options(),
                               " -c uploadpack.hideRefs=refs -c uploadpack.hideRefs=!refs/heads "
                               "-c uploadpack.hideRefs=!refs/tags "
                               "-c uploadpack.hideRefs=!refs/remotes/origin upload-pack .")));
    command.environment["GIT_PROTOCOL"] = "version=2";
    stream_.answer({});
    return wait_for_exit(spawn(command, {stream_.fd(), stream_.fd()}, Grouping::inherit)) == 0;
  }

  const Stream& stream_;
  AllowedFiles grant_;
  storage::Artifacts artifacts_;
  Runner to_servers_ =
      grant_.policy.user_credentials ? run_plainly : git::without_credentials(run_plainly);
};

}  // namespace

int serve_file_request(int socket) {
  const Stream stream{Fd(socket)};
  const FileServer file_server(stream,
                               protocol::decoded<AllowedFiles>(stream.receive(kLongestRequest)));
  const auto outcome = storage::answer_with([&] {
    std::visit(file_server, protocol::decoded<Request>(stream.receive(kLongestRequest)));
    return storage::Message();
  });
  if (outcome.body["error"].is_null()) return 0;
  static_cast<void>(storage::send_message(socket, outcome));
  return 1;
}

void withdraw_artifacts(const AllowedFiles& grant) {
  const storage::Artifacts artifacts(grant.artifacts);
  for (const auto& artifact : artifacts.list()) {
    if (artifact.job == grant.job) artifacts.remove(artifact.id);
  }
}

}  // namespace heddle::file_transfer
