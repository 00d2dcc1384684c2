#include "storage/zip_writer.h"

#define ZLIB_CONST
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "support/base/text.h"

namespace heddle::storage {
namespace {

constexpr std::size_t kPlainVersion = 20;
constexpr std::size_t kZip64Version = 45;
constexpr std::size_t kUtf8Names = 0x800;
constexpr std::size_t kMostInTwoBytes = 0xffff;

/// `value` in `width` bytes, the lowest first.
std::string field(std::size_t value, std::size_t width) {
  std::string bytes;
  for (std::size_t i = 0; i < width; ++i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

const Bytef* bytes_of(std::string_view text) {
  return reinterpret_cast<const Bytef*>(text.data());
}

/// This leaves a margin, because the packed size is not known yet and deflate can add a little.
bool has_wide_sizes(const ZipEntry& entry) {
  return entry.size >= zip::kElsewhere - (zip::kElsewhere / 16);
}

/// Returns the fields that the local and the central header have in common, and the extra field.
std::pair<std::string, std::string> describe(const ZipEntry& entry, bool wide_offset) {
  const bool wide = has_wide_sizes(entry);
  auto extra = cat(wide ? field(entry.size, 8) + field(entry.packed_size, 8) : "",
                   wide_offset ? field(entry.offset, 8) : "");
  if (!extra.empty()) extra = cat(field(zip::kZip64, 2), field(extra.size(), 2), extra);
  return {cat(field(extra.empty() ? kPlainVersion : kZip64Version, 2), field(kUtf8Names, 2),
              field(entry.method, 2), field(entry.modified, 4), field(entry.checksum, 4),
              field(wide ? zip::kElsewhere : entry.packed_size, 4),
              field(wide ? zip::kElsewhere : entry.size, 4), field(entry.name.size(), 2),
              field(extra.size(), 2)),
          extra};
}

std::string local_header(const ZipEntry& entry) {
  const auto [common, extra] = describe(entry, false);
  return cat(field(zip::kLocalHeader, 4), common, entry.name, extra);
}

std::string central_header(const ZipEntry& entry) {
  const auto [common, extra] = describe(entry, entry.offset >= zip::kElsewhere);
  const std::size_t mode = (entry.name.ends_with('/') ? S_IFDIR : S_IFREG) | entry.mode;
  const auto no_comment_disk_or_attributes = field(0, 6);
  return cat(field(zip::kCentralHeader, 4), field(kZip64Version, 1), field(zip::kMadeOnUnix, 1),
             common, no_comment_disk_or_attributes, field(mode << 16U, 4),
             field(std::min(entry.offset, zip::kElsewhere), 4), entry.name, extra);
}

}  // namespace

std::uint32_t zip_time(std::time_t time) {
  using namespace std::chrono;
  const auto moment = std::clamp<sys_seconds>(sys_seconds(seconds(time)), sys_days(1980y / 1 / 1),
                                              sys_days(2107y / 1 / 1));
  const year_month_day date(floor<days>(moment));
  const hh_mm_ss clock(moment - floor<days>(moment));
  const auto bits = [](auto value, unsigned at) { return static_cast<std::uint32_t>(value) << at; };
  return bits(static_cast<int>(date.year()) - 1980, 25) |
         bits(static_cast<unsigned>(date.month()), 21) |
         bits(static_cast<unsigned>(date.day()), 16) | bits(clock.hours().count(), 11) |
         bits(clock.minutes().count(), 5) | bits(clock.seconds().count() / 2, 0);
}

class ZipWriter::Deflater {
 public:
  Deflater(int level, Sink sink) : level_(level), current_level_(level), sink_(std::move(sink)) {
    if (::deflateInit2(&stream_, level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
      throw Error("cannot start compressing: out of memory");
  }
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() { ::deflateEnd(&stream_); }

  void add(std::string_view chunk) {
    if (const int level = shrinks(chunk) ? level_ : 0; level != current_level_) {
      run({}, Z_BLOCK);
      into_buffer([&] { ::deflateParams(&stream_, level, Z_DEFAULT_STRATEGY); });
      current_level_ = level;
    }
    run(chunk, Z_NO_FLUSH);
  }

  void end_entry() {
    run({}, Z_FINISH);
    ::deflateReset(&stream_);
  }

 private:
  /// Returns whether compression takes a tenth off a sample from the middle of `chunk`.
  bool shrinks(std::string_view chunk) {
    constexpr std::size_t kSample = 8192;
    if (chunk.size() < 4 * kSample) return true;
    uLongf room = kSample * 9 / 10;
    return ::compress2(buffer_.data(), &room, bytes_of(chunk.substr(chunk.size() / 2)), kSample,
                       Z_BEST_SPEED) == Z_OK;
  }

  void run(std::string_view input, int flush) {
    stream_.next_in = bytes_of(input);
    stream_.avail_in = static_cast<uInt>(input.size());
    do {
      into_buffer([&] { ::deflate(&stream_, flush); });
    } while (stream_.avail_out == 0);
  }

  void into_buffer(const std::function<void()>& work) {
    stream_.next_out = buffer_.data();
    stream_.avail_out = static_cast<uInt>(buffer_.size());
    work();
    sink_({reinterpret_cast<const char*>(buffer_.data()), buffer_.size() - stream_.avail_out});
  }

  int level_;
  int current_level_;
  Sink sink_;
  z_stream stream_{};
  std::vector<Bytef> buffer_ = std::vector<Bytef>(kChunkSize);
};

ZipWriter::ZipWriter(int file, std::string shown_as, int level)
    : file_(file), shown_as_(std::move(shown_as)) {
  if (level > 0)
    deflater_ = std::make_unique<Deflater>(level, [this](std::string_view out) { append(out); });
}

ZipWriter::~ZipWriter() = default;

void ZipWriter::add(ZipEntry entry, const std::function<void(const Sink&)>& produce) {
  if (entry.name.size() > kMostInTwoBytes)
    throw Error(cat("the path ", quote(entry.name), " is too long for a zip file"));
  const bool deflated = deflater_ && entry.size > 0;
  entry.method = deflated ? zip::kDeflated : zip::kStored;
  entry.offset = end_;
  entry.checksum = 0;
  end_ += local_header(entry).size();
  const auto start = end_;
  produce([&](std::string_view chunk) {
    if (chunk.empty()) return;
    entry.checksum = ::crc32_z(entry.checksum, bytes_of(chunk), chunk.size());
    deflated ? deflater_->add(chunk) : append(chunk);
  });
  if (deflated) deflater_->end_entry();
  entry.packed_size = end_ - start;
  write_at(file_, entry.offset, local_header(entry), shown_as_);
  directory_ += central_header(entry);
  ++count_;
}

void ZipWriter::finish() {
  const auto start = end_;
  append(directory_);
  const auto only_disk = field(0, 4);
  if (count_ >= kMostInTwoBytes || end_ >= zip::kElsewhere) {
    const auto rest =
        cat(field(kZip64Version, 2), field(kZip64Version, 2), only_disk, only_disk,
            field(count_, 8), field(count_, 8), field(directory_.size(), 8), field(start, 8));
    append(cat(field(zip::kEnd64, 4), field(rest.size(), 8), rest, field(zip::kEnd64Locator, 4),
               only_disk, field(end_, 8), field(1, 4)));
  }
  const auto count = field(std::min(count_, kMostInTwoBytes), 2);
  const auto no_comment = field(0, 2);
  append(cat(field(zip::kEnd, 4), only_disk, count, count,
             field(std::min(directory_.size(), zip::kElsewhere), 4),
             field(std::min(start, zip::kElsewhere), 4), no_comment));
}

void ZipWriter::append(std::string_view bytes) {
  write_at(file_, end_, bytes, shown_as_);
  end_ += bytes.size();
}

}  // namespace heddle::storage
