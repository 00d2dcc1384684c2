#pragma once

#include <string>

#include "storage/file_io.h"
#include "support/base/text.h"

// A cache entry is a tar file, compressed with zstd. A name in it is the number of one of `roots`
// and a path below that, so the roots may lie elsewhere when it is unpacked.
namespace heddle::actions {

/// Each of `paths` is a file, folder or link within one of `roots`, and stands for itself alone.
void pack_cache(const Strings& paths, const Strings& roots, const storage::Sink& sink,
                const storage::Pulse& pulse);

/// Reads `file` from its offset on, and writes nothing outside `roots`.
void unpack_cache(int file, const Strings& roots, const storage::Pulse& pulse);

}  // namespace heddle::actions
