// Both ends of a `Store` over a socket. A request names a `method` and has its arguments; the reply
// has a `result` or an `error`.

#include <mutex>
#include <set>

#include "protocol/codec.h"
#include "storage/message.h"
#include "storage/store.h"
#include "support/os/files.h"

namespace heddle::storage {
namespace {

using expr::Object;
using expr::Value;
using protocol::decoded;

constexpr std::size_t kLongestRequest = kMebibyte / 8;
constexpr std::size_t kLongestReply = 256 * kMebibyte;

class Server {
 public:
  explicit Server(Store& store) : store_(store) {}

  Message answer(const Value& request) {
    return answer_with([&] { return carry_out(request); });
  }

  void discard_uploads() {
    for (const int upload : uploads_) store_.discard(upload);
  }

 private:
  Message carry_out(const Value& request) {
    const auto& method = request["method"].string();
    const auto text = [&](std::string_view name) { return decoded<std::string>(request[name]); };
    if (method == "begin_upload") {
      auto upload = store_.begin_upload();
      uploads_.insert(upload.id);
      return {upload.id, std::move(upload.file)};
    }
    if (method == "has_cache") return {store_.has_cache(text("key"), text("version"))};
    if (method == "find_cache") {
      auto entry = store_.find_cache(decoded<Strings>(request["keys"]), text("version"));
      if (!entry) return {};
      return {Object{{"key", entry->key}, {"size", entry->size}}, std::move(entry->file)};
    }
    if (method == "artifacts") return {protocol::encode(store_.artifacts())};

    const int id = decoded<int>(request["id"]);
    if (method == "save_cache") {
      const auto key = text("key");
      const auto version = text("version");
      return {store_.save_cache(take(id), key, version)};
    }
    if (method == "save_artifact") {
      const auto described = decoded<NewArtifact>(request);
      return {protocol::encode(store_.save_artifact(take(id), described))};
    }
    if (method == "open_artifact") return {{}, store_.open_artifact(id)};
    if (method == "delete_artifact") {
      store_.delete_artifact(id);
    } else if (method != "discard") {
      throw Error(cat("the store has no method ", quote(method)));
    } else if (uploads_.erase(id) > 0) {
      store_.discard(id);
    }
    return {};
  }

  int take(int upload) {
    if (uploads_.erase(upload) == 0)
      throw Error(cat("there is no unfinished upload with the id ", upload));
    return upload;
  }

  Store& store_;
  /// Those of this connection, which can finish no other's.
  std::set<int> uploads_;
};

class Client : public Store {
 public:
  explicit Client(Fd socket) : socket_(std::move(socket)) {}

  Upload begin_upload() override {
    auto reply = call("begin_upload");
    return {decoded<int>(reply.body), file_of(reply)};
  }
  void discard(int upload) override { call("discard", {{"id", upload}}); }

  bool has_cache(const std::string& key, const std::string& version) override {
    return call("has_cache", {{"key", key}, {"version", version}}).body.truthy();
  }
  bool save_cache(int upload, const std::string& key, const std::string& version) override {
    return call("save_cache", {{"id", upload}, {"key", key}, {"version", version}}).body.truthy();
  }
  std::optional<CacheEntry> find_cache(const Strings& keys, const std::string& version) override {
    auto reply = call("find_cache", {{"keys", protocol::encode(keys)}, {"version", version}});
    if (reply.body.is_null()) return std::nullopt;
    return CacheEntry{reply.body["key"].string(), decoded<std::size_t>(reply.body["size"]),
                      file_of(reply)};
  }

  Artifact save_artifact(int upload, const NewArtifact& described) override {
    return decoded<Artifact>(
        call("save_artifact", protocol::encode(described, {{"id", upload}}).object()).body);
  }
  std::vector<Artifact> artifacts() override {
    return decoded<std::vector<Artifact>>(call("artifacts").body);
  }
  Fd open_artifact(int id) override {
    auto reply = call("open_artifact", {{"id", id}});
    return file_of(reply);
  }
  void delete_artifact(int id) override { call("delete_artifact", {{"id", id}}); }

 private:
  static Fd file_of(Message& reply) {
    if (!reply.file) throw Error("cannot take a file from the store: too many files are open");
    return std::move(reply.file);
  }

  Message call(std::string_view method, Object arguments = {}) {
    arguments.set("method", method);
    const Message request{std::move(arguments)};
    // The server would hang up.
    if (expr::to_json(request.body).size() > kLongestRequest)
      throw Error("the key or name is far too long");
    const std::scoped_lock lock(mutex_);
    auto reply = send_message(socket_.get(), request)
                     ? receive_message(socket_.get(), kLongestReply)
                     : std::nullopt;
    if (!reply) throw Error("the connection to the store of caches and artifacts is lost");
    return result_of(std::move(*reply));
  }

  Fd socket_;
  std::mutex mutex_;
};

}  // namespace

void serve_store(Store& store, int socket) {
  Server server(store);
  while (const auto request = receive_message(socket, kLongestRequest)) {
    if (!send_message(socket, server.answer(request->body))) break;
  }
  server.discard_uploads();
}

std::unique_ptr<Store> connect_to_store(Fd socket) {
  return std::make_unique<Client>(std::move(socket));
}

}  // namespace heddle::storage
