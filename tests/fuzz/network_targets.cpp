#include "fuzz/network_targets.h"

#include "fuzz/checks.h"
#include "server/github/webhook.h"
#include "server/state/signing.h"
#include "storage/zip_reader.h"
#include "support/git/names.h"
#include "support/http/request_reader.h"
#include "support/os/files.h"
#include "support/os/process.h"

namespace heddle::fuzz {
namespace {

constexpr std::size_t kLargestBody = 1000;

std::string describe(const http::Request& request) {
  require(request.body.size() <= kLargestBody, "a body is over its limit");
  auto text = cat(request.method, ' ', request.path, '\n');
  for (const auto& [name, value] : request.headers) {
    require(cat(name, value).find_first_of("\r\n") == kNotFound, "a header has a line end");
    text += cat(name, ": ", value, '\n');
  }
  for (const auto& [name, value] : request.query) text += cat(name, '=', value, '\n');
  return text + request.body;
}

/// Returns the whole requests that a server reads if it gets `piece_size` bytes at a time.
Strings requests_in(std::string_view bytes, std::size_t piece_size) {
  using Progress = http::RequestReader::Progress;
  Strings requests;
  auto reader = std::make_unique<http::RequestReader>();
  try {
    while (!bytes.empty()) {
      // The piece has a block of its own, so that the sanitizer sees a read beyond its end.
      const auto next = bytes.substr(0, piece_size);
      const std::vector<char> block(next.begin(), next.end());
      std::string_view piece(block.data(), block.size());
      auto progress = reader->read(piece);
      if (progress == Progress::has_head) {
        reader->limit_body(kLargestBody);
        progress = reader->read(piece);
      }
      require(progress == Progress::has_all || piece.empty(), "bytes are left unread");
      bytes.remove_prefix(block.size() - piece.size());
      if (progress != Progress::has_all) continue;
      requests.push_back(cat(describe(reader->request()), reader->keeps_alive() ? "" : " last"));
      reader = std::make_unique<http::RequestReader>();
    }
  } catch (const http::Refusal&) {
    return requests;
  }
  return requests;
}

http::Response check_task(const server::Task& task, std::string_view /*payload*/) {
  require(task.repository == "example/project", "a task is for another repository");
  require(task.ref.empty() || git::is_ref_name(task.ref), "a ref could be an option");
  require(task.commit.empty() || git::is_commit_id(task.commit), "a commit is no id");
  require(!contains(task.id, "/"), "an id is unfit for a file's name");
  return {};
}

}  // namespace

void take_http(std::string_view bytes) {
  const auto at_once = requests_in(bytes, bytes.size());
  for (const std::size_t piece_size : {1U, 7U})
    require(requests_in(bytes, piece_size) == at_once,
            "the requests depend on how the bytes arrive");
}

void take_webhook(std::string_view bytes) {
  static const config::ServeSettings settings{{{"example/project"}, {"example/other"}}};
  static const server::Webhook webhook(
      settings,
      {{&settings.repositories.front(), "walnut"}, {&settings.repositories.back(), "hazel"}},
      check_task);
  const std::string event(first_line(bytes));
  const std::string body(bytes.substr(std::min(event.size() + 1, bytes.size())));
  const auto deliver = [&](std::string_view secret) {
    const StringMap headers = {{"x-github-event", event},
                               {"x-hub-signature-256", "sha256=" + server::sign(secret, body)}};
    return webhook.answer({"POST", "/webhook", {}, headers, body}).status;
  };
  require(deliver("walnut") < http::kInternalError, "a delivery fails the server");
  require(deliver("guess") == http::kUnauthorized, "a wrong signature passes");
}

void take_zip(std::string_view bytes) {
  const MemoryFile file(bytes);
  std::vector<storage::ZipEntry> entries;
  accepts([&] { entries = storage::zip_entries(file.fd()); });
  std::size_t total = 0;
  for (const auto& entry : entries) {
    std::size_t size = 0;
    const bool is_whole = accepts([&] {
      storage::read_zip_entry(file.fd(), entry, [&](std::string_view piece) {
        size += piece.size();
        total += piece.size();
        require(size <= entry.size, "an entry is larger than it says");
        if (total > 16 * kMebibyte) throw Error("this is enough");
      });
    });
    require(!is_whole || size == entry.size, "an entry is smaller than it says");
  }
}

}  // namespace heddle::fuzz
