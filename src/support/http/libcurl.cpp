#include "support/http/libcurl.h"

#include <dlfcn.h>
#include <link.h>

#include <array>

#include "support/base/error.h"
#include "support/http/curl_functions.h"

namespace heddle::http {
namespace {

[[noreturn]] void refuse_without_libcurl(std::string_view cause) {
  throw Error(cat("heddle needs libcurl to send HTTP requests, and cannot load it (", cause,
                  "); install the package libcurl4 or libcurl"));
}

void* open_libcurl() {
  // On Debian and Ubuntu, git brings the second build along.
  constexpr std::array kNames = {"libcurl.so.4", "libcurl-gnutls.so.4"};
  std::string cause;
  // A copy that is loaded already comes before the files of a job's image.
  for (const int flags : {RTLD_NOW | RTLD_NOLOAD, RTLD_NOW}) {
    cause.clear();
    for (const char* name : kNames) {
      if (void* library = ::dlopen(name, flags)) return library;
      if (const char* fault = ::dlerror(); fault != nullptr && cause.empty()) cause = fault;
    }
  }
  refuse_without_libcurl(cause);
}

/// A function of the library, which takes the type of the pointer that it is assigned to.
struct Symbol {
  void* address;

  template <typename Function>
  operator Function*() const {
    return reinterpret_cast<Function*>(address);
  }
};

CurlFunctions load_functions() {
  const auto find = [library = open_libcurl()](const char* name) {
    void* const address = ::dlsym(library, cat("curl_", name).c_str());
    if (address == nullptr) refuse_without_libcurl(cat("it is too old to have curl_", name));
    return Symbol{address};
  };
  const decltype(&::curl_global_init) global_init = find("global_init");
  if (global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) refuse_without_libcurl("it fails to start");
  return {find("easy_init"),        find("easy_setopt"),   find("easy_getinfo"),
          find("easy_strerror"),    find("easy_cleanup"),  find("multi_init"),
          find("multi_add_handle"), find("multi_perform"), find("multi_poll"),
          find("multi_info_read"),  find("multi_cleanup"), find("slist_append"),
          find("slist_free_all"),   find("url"),           find("url_set"),
          find("url_get"),          find("url_cleanup"),   find("free"),
          find("version_info")};
}

/// Returns the names of the libraries that a loaded file asks the loader for.
Strings needed_by(const link_map& file) {
  std::vector<std::size_t> offsets;
  ElfW(Addr) names = 0;
  for (const auto* entry = file.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) offsets.push_back(entry->d_un.d_val);
    if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
  }
  // On some processors, the loader leaves this address relative to the file.
  if (names < file.l_addr) names += file.l_addr;
  Strings needed;
  for (const auto offset : offsets) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as numbers
    needed.emplace_back(reinterpret_cast<const char*>(names + offset));
  }
  return needed;
}

/// Adds the file of a loaded library to `files`, after the files that it needs.
void add_with_dependencies(void* library, Strings& files) {
  const link_map* file = nullptr;
  if (library == nullptr || ::dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&file)) != 0)
    refuse_without_libcurl("the loader does not say where its files are");
  if (has(files, file->l_name)) return;
  for (const auto& name : needed_by(*file))
    add_with_dependencies(::dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD), files);
  files.emplace_back(file->l_name);
}

}  // namespace

const CurlFunctions& curl() {
  static const CurlFunctions functions = load_functions();
  return functions;
}

std::string libcurl_version() {
  return curl().version_info(CURLVERSION_FIRST)->version;
}

Strings libcurl_files() {
  Strings files;
  add_with_dependencies(::dlopen(nullptr, RTLD_NOW), files);
  const auto own = std::ssize(files);
  add_with_dependencies(open_libcurl(), files);
  return {files.begin() + own, files.end()};
}

void load_libcurl_from(const Strings& files) {
  for (const auto& file : files) {
    if (::dlopen(file.c_str(), RTLD_NOW) == nullptr)
      throw Error(cat("cannot load the copy of the host's libcurl: ", ::dlerror()));
  }
}

}  // namespace heddle::http
