#include "support/os/file_digest.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle {

std::string sha256_of_file(const std::string& path) {
  const Fd file = open_file(path, O_RDONLY);
  return sha256_of_chunks([&] {
    auto chunk = read_some(file.get());
    if (chunk.empty() && errno != 0) throw_errno("cannot read", path);
    return chunk;
  });
}

std::string sha256_of_tree(const std::string& folder) {
  std::string listing;
  for (const auto& name : list_directory(folder)) {
    const auto path = cat(folder, '/', name);
    if (name == ".git") continue;
    listing += cat(name, '\0', ::access(path.c_str(), X_OK) == 0 ? 'x' : '-');
    if (is_symlink(path)) {
      listing += sha256(relative_path(real_path(path), folder));
    } else if (is_directory(path) || is_file(path)) {
      listing += is_file(path) ? sha256_of_file(path) : sha256_of_tree(path);
    }
  }
  return sha256(listing);
}

}  // namespace heddle
