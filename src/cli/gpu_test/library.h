#pragma once

#include <functional>
#include <string>

#include "support/base/text.h"

namespace heddle::gpu_test {

/// A vendor's library, whose functions return 0 for success. Each call is announced before it is
/// made, so that one which crashes or hangs can be named too. The library is never unloaded.
class Library {
 public:
  /// Loads the first of `names` that can be loaded. Throws `Error`.
  explicit Library(const Strings& names);

  /// Returns null if the library lacks the function.
  template <typename Signature>
  [[nodiscard]] Signature* find(const char* function) const {
    return reinterpret_cast<Signature*>(address_of(function));
  }

  /// The types of the arguments must be exactly the function's. Throws `Error`.
  template <typename... Arguments>
  void call(const char* function, Arguments... arguments) const {
    auto* const address = find<int(Arguments...)>(function);
    announce(function, address != nullptr);
    check(function, address(arguments...));
  }

  /// Returns the folder of the file that has that function.
  [[nodiscard]] std::string folder_of(const char* function) const;

  /// Gives the name of an error code, or null.
  std::function<const char*(int)> name_of_error;

 private:
  [[nodiscard]] void* address_of(const char* function) const;
  static void announce(const char* function, bool is_there);
  void check(const char* function, int code) const;

  void* handle_ = nullptr;
};

}  // namespace heddle::gpu_test
