#pragma once

#include <string>

#include "warden/checkout.h"

namespace heddle::warden {

/// A new repository, filled from one on this machine or on a server. Methods throw git's message.
class Clone {
 public:
  /// `source` is a folder or a URL, and `variables` are for every git command.
  Clone(const CheckoutOrder& order, std::string folder, std::string source, StringMap variables)
      : order_(order),
        folder_(std::move(folder)),
        source_(std::move(source)),
        variables_(std::move(variables)) {}

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] bool is_local() const { return source_.starts_with('/'); }
  /// Of the submodule at `path`.
  [[nodiscard]] Clone child(const std::string& path) const;

  /// Makes the folder a repository whose `origin` is `url`, for objects named like `object`.
  void initialize(const std::string& url, const std::string& object) const;
  /// A `depth` of 0 is the whole history.
  void fetch(const Strings& refspecs, int depth) const;
  /// A local source's object for `revision`, or an empty string.
  [[nodiscard]] std::string find_in_source(const std::string& revision) const;
  /// Replaces LFS pointers by their files, from the source if it has them, and else from `origin`.
  void fill_in_large_files() const;

  std::string git(
      Strings arguments) const;  // NOLINT(modernize-use-nodiscard): often run for effect
  /// Gives an empty string instead of failing.
  [[nodiscard]] std::string ask_git(Strings arguments) const;

 private:
  const CheckoutOrder& order_;
  std::string folder_;
  std::string source_;
  StringMap variables_;
};

}  // namespace heddle::warden
