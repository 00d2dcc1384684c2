#include "storage/zip_reader.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>

#include "support/os/files.h"

namespace heddle::storage {
namespace {

void require(bool holds, std::string_view fault) {
  if (!holds) throw Error(cat("the zip file is damaged: ", fault));
}

/// Takes fields off the front of a header.
class Fields {
 public:
  explicit Fields(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] std::size_t left() const { return rest_.size(); }

  std::string_view take(std::size_t count) {
    require(count <= rest_.size(), "a header is cut short");
    const auto bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  std::size_t number(std::size_t width) {
    const auto bytes = take(width);
    std::size_t value = 0;
    for (std::size_t i = 0; i < width; ++i)
      value |= std::size_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
    return value;
  }

 private:
  std::string_view rest_;
};

/// Returns the central headers, which the records at the end of the file lead to.
std::string read_directory(int file) {
  constexpr std::size_t kEndSize = 22;
  constexpr std::size_t kEnd64Size = 56;
  constexpr std::size_t kLocatorSize = 20;
  constexpr std::size_t kLongestComment = 0xffff;
  constexpr std::size_t kLargestDirectory = 512 * kMebibyte;

  const auto total = size_of(file);
  const auto tail_size = std::min(total, kLocatorSize + kEndSize + kLongestComment);
  const auto tail = read_at(file, total - tail_size, tail_size);
  const auto at = total < kEndSize ? std::string::npos : tail.rfind("PK\5\6", tail_size - kEndSize);
  if (at == std::string::npos) throw Error("it is no zip file, or its end is missing");

  Fields end(std::string_view(tail).substr(at + 12));
  auto size = end.number(4);
  auto start = end.number(4);
  if (Fields locator(std::string_view(tail).substr(at - std::min(at, kLocatorSize)));
      locator.number(4) == zip::kEnd64Locator) {
    locator.take(4);
    const auto bytes = read_at(file, locator.number(8), kEnd64Size);
    Fields end64(bytes);
    require(end64.number(4) == zip::kEnd64, "its zip64 record is missing");
    end64.take(36);
    size = end64.number(8);
    start = end64.number(8);
  }
  require(size <= std::min(total, kLargestDirectory) && start <= total - size,
          "its list of files lies outside it");
  return read_at(file, start, size);
}

void read_extra_fields(Fields extra, ZipEntry& entry) {
  while (extra.left() >= 4) {
    const auto tag = extra.number(2);
    Fields content(extra.take(extra.number(2)));
    for (auto* value : {&entry.size, &entry.packed_size, &entry.offset}) {
      if (tag == zip::kZip64 && *value == zip::kElsewhere) *value = content.number(8);
    }
  }
}

ZipEntry read_central_header(Fields& header) {
  require(header.number(4) == zip::kCentralHeader, "its list of files is garbled");
  const bool has_mode = header.number(2) >> 8U == zip::kMadeOnUnix;
  header.take(2);  // the version that it needs
  if ((header.number(2) & 1U) != 0) throw Error("the zip file is encrypted");
  ZipEntry entry;
  entry.method = header.number(2);
  entry.modified = static_cast<std::uint32_t>(header.number(4));
  entry.checksum = header.number(4);
  entry.packed_size = header.number(4);
  entry.size = header.number(4);
  const auto name_size = header.number(2);
  const auto extra_size = header.number(2);
  const auto comment_size = header.number(2);
  header.take(4);  // the disk, and whether it is text
  const auto mode = static_cast<unsigned>(header.number(4) >> 16U) & 0777U;
  entry.offset = header.number(4);
  entry.name = header.take(name_size);
  const unsigned usual_mode = entry.name.ends_with('/') ? 0755 : 0644;
  entry.mode = has_mode && mode != 0 ? mode : usual_mode;
  read_extra_fields(Fields(header.take(extra_size)), entry);
  header.take(comment_size);
  return entry;
}

std::size_t start_of_data(int file, const ZipEntry& entry) {
  constexpr std::size_t kHeaderSize = 30;
  const auto bytes = read_at(file, entry.offset, kHeaderSize);
  Fields header(bytes);
  require(header.number(4) == zip::kLocalHeader, cat(quote(entry.name), " is missing"));
  header.take(22);
  const auto name_size = header.number(2);
  return entry.offset + kHeaderSize + name_size + header.number(2);
}

void inflate_entry(int file, const ZipEntry& entry, const Sink& sink) {
  z_stream stream{};
  if (::inflateInit2(&stream, -MAX_WBITS) != Z_OK)
    throw Error("cannot start decompressing: out of memory");
  const std::unique_ptr<z_stream, int (*)(z_stream*)> release(&stream, ::inflateEnd);
  std::string buffer(std::min(entry.size, kChunkSize - 1) + 1, '\0');
  read_range(file, start_of_data(file, entry), entry.packed_size, [&](std::string_view packed) {
    stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream.avail_in = static_cast<uInt>(packed.size());
    do {
      stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
      stream.avail_out = static_cast<uInt>(buffer.size());
      const int status = ::inflate(&stream, Z_NO_FLUSH);
      require(status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR,
              cat(quote(entry.name), " is garbled"));
      sink({buffer.data(), buffer.size() - stream.avail_out});
    } while (stream.avail_out == 0);
  });
}

}  // namespace

std::vector<ZipEntry> zip_entries(int file) {
  const auto directory = read_directory(file);
  std::vector<ZipEntry> entries;
  for (Fields headers(directory); headers.left() > 0;)
    entries.push_back(read_central_header(headers));
  return entries;
}

void read_zip_entry(int file, const ZipEntry& entry, const Sink& sink) {
  std::size_t size = 0;
  uLong checksum = 0;
  const auto fault = cat(quote(entry.name), " does not match its size or checksum");
  const Sink checked = [&](std::string_view bytes) {
    size += bytes.size();
    require(size <= entry.size, fault);
    checksum = ::crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    sink(bytes);
  };
  if (entry.method == zip::kDeflated) {
    inflate_entry(file, entry, checked);
  } else if (entry.method == zip::kStored) {
    read_range(file, start_of_data(file, entry), entry.packed_size, checked);
  } else {
    throw Error(cat(quote(entry.name), " is compressed with another method than deflate"));
  }
  require(size == entry.size && checksum == entry.checksum, fault);
}

}  // namespace heddle::storage
