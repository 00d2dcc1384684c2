#pragma once

#include <vector>

#include "storage/file_io.h"
#include "storage/zip_format.h"

// These functions throw `Error` for a damaged file. They do not check the names of entries.
namespace heddle::storage {

[[nodiscard]] std::vector<ZipEntry> zip_entries(int file);

/// Gives `sink` exactly `entry.size` bytes. The checksum is compared after the last.
void read_zip_entry(int file, const ZipEntry& entry, const Sink& sink);

}  // namespace heddle::storage
