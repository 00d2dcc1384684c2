#include "job/actions/common/source_file.h"

#include <fcntl.h>

#include "support/os/files.h"

namespace heddle::actions {

SourceFile::SourceFile(std::string path)
    : path_(std::move(path)), file_(open_file(path_, O_RDONLY)) {
  if (::fstat(file_.get(), &status_) != 0) throw_errno("cannot get the size of a file");
}

void SourceFile::read(const storage::Sink& sink, const storage::Pulse& pulse) const {
  pulse();
  bool reading = true;
  try {
    storage::read_range(file_.get(), 0, size(), [&](std::string_view bytes) {
      reading = false;
      sink(bytes);
      pulse();
      reading = true;
    });
  } catch (const Error& error) {
    if (!reading) throw;
    throw Error(cat(printable(path_), ": ", error.what(), "; is something still writing to it?"));
  }
}

}  // namespace heddle::actions
