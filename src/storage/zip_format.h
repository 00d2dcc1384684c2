#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

// What the reader and the writer of zip files share. They are written by hand, over zlib, because
// libarchive passes a zip's names through the locale and iconv, which a job's image may lack.
namespace heddle::storage {

struct ZipEntry {
  /// With slashes between its parts, and one at the end for a folder.
  std::string name;
  std::size_t size = 0;
  /// Unix permissions.
  unsigned mode = 0;
  /// Date and time as MS-DOS packs them.
  std::uint32_t modified = 0;

  // The writer fills these in itself.
  std::size_t offset = 0;
  std::size_t packed_size = 0;
  std::size_t method = 0;
  std::size_t checksum = 0;
};

namespace zip {

constexpr std::size_t kLocalHeader = 0x04034b50;
constexpr std::size_t kCentralHeader = 0x02014b50;
constexpr std::size_t kEnd = 0x06054b50;
constexpr std::size_t kEnd64 = 0x06064b50;
constexpr std::size_t kEnd64Locator = 0x07064b50;

constexpr std::size_t kStored = 0;
constexpr std::size_t kDeflated = 8;
constexpr std::size_t kMadeOnUnix = 3;

/// In a field of four bytes, says that the value is in the extra field with the tag `kZip64`.
constexpr std::size_t kElsewhere = 0xffffffff;
constexpr std::size_t kZip64 = 1;

}  // namespace zip
}  // namespace heddle::storage
