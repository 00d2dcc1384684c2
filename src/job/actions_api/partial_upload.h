#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "storage/store.h"
#include "support/http/streaming_exchange.h"

namespace heddle::actions_api {

/// A file that arrives in pieces, side by side and in any order. A piece counts once all of it has
/// come. Methods throw `Refusal` for the client's faults and `Error` for the disk's.
class PartialUpload {
 public:
  explicit PartialUpload(storage::Store& store) : store_(store), upload_(store.begin_upload()) {}
  PartialUpload(const PartialUpload&) = delete;
  PartialUpload& operator=(const PartialUpload&) = delete;
  ~PartialUpload();

  /// `add_block` stores a request's body under a name. `join_blocks` joins the named blocks.
  void add_block(const std::string& name, const http::StreamedRequest& request);
  void join_blocks(const Strings& names);

  /// `add_range` stores a request's body for a position. `join_ranges` joins all the ranges.
  void add_range(std::uint64_t position, std::uint64_t length,
                 const http::StreamedRequest& request);
  void join_ranges();

  /// Returns the id of the upload that holds the joined file, which must have `size` bytes. The
  /// caller must save the upload.
  [[nodiscard]] int release(std::uint64_t size);

 private:
  /// Where a piece lies in the upload.
  struct Extent {
    std::uint64_t offset = 0;
    std::uint64_t length = 0;
  };

  Extent receive(std::uint64_t length, const http::StreamedRequest& request);
  void join(const std::vector<Extent>& pieces);
  void refuse_if_joined() const;

  storage::Store& store_;
  /// Writers of pieces share this lock, so that no piece is written once the file is joined.
  std::shared_mutex file_mutex_;
  storage::Upload upload_;
  std::optional<std::uint64_t> joined_size_;

  std::mutex pieces_mutex_;
  std::uint64_t reserved_ = 0;
  std::map<std::string, Extent> blocks_;
  std::map<std::uint64_t, Extent> ranges_;
};

}  // namespace heddle::actions_api
