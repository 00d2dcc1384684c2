#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/text.h"
#include "support/os/environment.h"

namespace heddle::sources {

class TreeReader;

/// A path that differs between HEAD and the working tree.
struct Change {
  enum class Kind : std::uint8_t { present, removed, submodule };
  std::string path;
  Kind kind = Kind::present;
  /// "MODE OBJECT", if the index has the path as it is to be tested. A sparse checkout may have no
  /// file for it.
  std::string staged;
};

struct Status {
  /// Each is empty if there is none.
  std::string head;
  std::string branch;
  std::string upstream;
  std::vector<Change> changes;
  /// A sparse checkout leaves out files of the folder `.github`.
  bool lacks_github_files = false;

  /// What `read` needs to know first. A caller can ask git for it beside other things.
  struct Listings {
    StringMap settings;
    /// The output of git with `index_arguments()`.
    std::string index;
  };
  [[nodiscard]] static Strings index_arguments();

  /// Of the repository in `root`, with the edits that git has been told to overlook.
  /// `private_files` are absolute paths whose changes do not count. Throws `Error`.
  [[nodiscard]] static Status read(const std::string& root, TreeReader& reader,
                                   const Strings& private_files);
  [[nodiscard]] static Status read(const std::string& root, TreeReader& reader,
                                   const Strings& private_files, const Listings& listings);

  /// git's arguments for the plain status, and the reader of their output.
  [[nodiscard]] static Strings arguments();
  [[nodiscard]] static Status parse(std::string_view output, const std::string& root,
                                    const Strings& private_files);
};

}  // namespace heddle::sources
