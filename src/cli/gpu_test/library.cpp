#include "cli/gpu_test/library.h"

#include <dlfcn.h>

#include "cli/gpu_test/transcript.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::gpu_test {

Library::Library(const Strings& names) {
  print_entry(kCalling, cat("dlopen of ", names.front()));
  std::string why;
  for (const auto& name : names) {
    handle_ = ::dlopen(name.c_str(), RTLD_NOW);
    if (handle_ != nullptr) return;
    // A library that is there, but lacks one of its own, says more than one that is missing.
    const std::string complaint = ::dlerror();
    if (why.empty() || !complaint.starts_with(name + ": cannot open")) why = complaint;
  }
  throw Error("dlopen failed: " + why);
}

std::string Library::folder_of(const char* function) const {
  Dl_info found{};
  return ::dladdr(address_of(function), &found) == 0 ? "." : parent_path(found.dli_fname);
}

void* Library::address_of(const char* function) const {
  return ::dlsym(handle_, function);
}

void Library::announce(const char* function, bool is_there) {
  if (!is_there) throw Error(cat(function, " is missing from the library, which is too old"));
  print_entry(kCalling, function);
}

void Library::check(const char* function, int code) const {
  if (code == 0) return;
  const char* name = name_of_error ? name_of_error(code) : nullptr;
  throw Error(cat(function, " failed with ", name == nullptr ? "error" : name, " (", code, ')'));
}

}  // namespace heddle::gpu_test
