#include "job/actions_api/partial_upload.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "storage/file_io.h"
#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::actions_api {
namespace {

/// Azure's limit.
constexpr std::uint64_t kLargestPiece = 5000 * std::uint64_t{kMebibyte};

void copy_range(const Fd& from, std::uint64_t offset, std::uint64_t length, const Fd& to,
                std::uint64_t position) {
  std::string buffer(std::min<std::uint64_t>(length, kMebibyte), '\0');
  for (std::uint64_t done = 0; done < length;) {
    const auto count =
        ::pread(from.get(), buffer.data(), std::min<std::uint64_t>(buffer.size(), length - done),
                static_cast<off_t>(offset + done));
    if (count <= 0) throw_errno("cannot read an upload", count == 0 ? EIO : errno);
    storage::write_at(to.get(), position + done, {buffer.data(), static_cast<std::size_t>(count)},
                      "an upload");
    done += static_cast<std::uint64_t>(count);
  }
}

}  // namespace

PartialUpload::~PartialUpload() {
  try {
    if (upload_.file) store_.discard(upload_.id);
  } catch (const Error&) {
    return;  // it goes when the store does
  }
}

void PartialUpload::refuse_if_joined() const {
  if (joined_size_)
    throw http::Refusal(http::kConflict, "this upload is complete, and cannot change");
}

PartialUpload::Extent PartialUpload::receive(std::uint64_t length,
                                             const http::StreamedRequest& request) {
  refuse_if_joined();
  if (length > kLargestPiece)
    throw http::Refusal(http::kContentTooLarge,
                        cat("send at most ", format_bytes(kLargestPiece), " at once"));
  Extent extent{0, length};
  {
    const std::scoped_lock lock(pieces_mutex_);
    extent.offset = std::exchange(reserved_, reserved_ + length);
  }
  std::uint64_t received = 0;
  for (auto piece = request.read(); !piece.empty(); piece = request.read()) {
    const auto offset = extent.offset + std::exchange(received, received + piece.size());
    if (received > length) break;
    storage::write_at(upload_.file.get(), offset, piece, "an upload");
  }
  if (received != length)
    throw http::Refusal(http::kBadRequest,
                        cat("the body does not have the stated ", length, " bytes"));
  return extent;
}

void PartialUpload::add_block(const std::string& name, const http::StreamedRequest& request) {
  const auto length = parse_unsigned(lookup(request.headers, "content-length"));
  if (!length) throw http::Refusal(http::kLengthRequired, "an upload needs a Content-Length");
  const std::shared_lock writing(file_mutex_);
  const auto extent = receive(*length, request);
  const std::scoped_lock lock(pieces_mutex_);
  blocks_[name] = extent;
}

void PartialUpload::add_range(std::uint64_t position, std::uint64_t length,
                              const http::StreamedRequest& request) {
  const std::shared_lock writing(file_mutex_);
  const auto extent = receive(length, request);
  const std::scoped_lock lock(pieces_mutex_);
  ranges_[position] = extent;
}

void PartialUpload::join_blocks(const Strings& names) {
  const std::scoped_lock lock(file_mutex_);
  std::vector<Extent> pieces;
  for (const auto& name : names) {
    const auto found = blocks_.find(name);
    if (found == blocks_.end())
      throw http::Refusal(http::kBadRequest, cat("the block ", quote(name), " was not uploaded"));
    pieces.push_back(found->second);
  }
  join(pieces);
}

void PartialUpload::join_ranges() {
  const std::scoped_lock lock(file_mutex_);
  std::vector<Extent> pieces;
  std::uint64_t end = 0;
  for (const auto& [position, extent] : ranges_) {
    if (position != end)
      throw http::Refusal(http::kBadRequest, cat("the ranges have a gap or overlap at byte ", end));
    pieces.push_back(extent);
    end += extent.length;
  }
  join(pieces);
}

void PartialUpload::join(const std::vector<Extent>& pieces) {
  refuse_if_joined();
  std::uint64_t size = 0;
  bool in_place = true;
  for (const auto& piece : pieces) {
    in_place = in_place && piece.offset == size;
    size += piece.length;
  }
  if (!in_place) {
    PartialUpload ordered(store_);
    std::uint64_t position = 0;
    for (const auto& piece : pieces) {
      copy_range(upload_.file, piece.offset, piece.length, ordered.upload_.file, position);
      position += piece.length;
    }
    std::swap(upload_, ordered.upload_);
  } else if (::ftruncate(upload_.file.get(), static_cast<off_t>(size)) != 0) {
    throw_errno("cannot write an upload");
  }
  joined_size_ = size;
}

int PartialUpload::release(std::uint64_t size) {
  const std::scoped_lock lock(file_mutex_);
  if (!joined_size_ || !upload_.file)
    throw http::Refusal(http::kBadRequest, "the upload was not completed");
  if (*joined_size_ != size)
    throw http::Refusal(http::kBadRequest, cat(*joined_size_, " bytes were uploaded, not ", size));
  upload_.file.close();
  return upload_.id;
}

}  // namespace heddle::actions_api
