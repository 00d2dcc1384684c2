#include "run/setup/flag_values.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "support/base/error.h"
#include "support/os/files.h"
#include "workflow/model/step.h"

namespace heddle::run {
namespace {

[[noreturn]] void malformed(std::string_view flag, std::string_view value, std::string_view form) {
  throw InvalidInput(cat(flag, ' ', quote(value), ": expected ", form));
}

std::pair<std::string, std::string> halves(std::string_view flag, const std::string& value,
                                           char separator, std::string_view form) {
  const auto at = value.find(separator);
  if (at == std::string::npos || at == 0 || at + 1 == value.size()) malformed(flag, value, form);
  return {value.substr(0, at), value.substr(at + 1)};
}

}  // namespace

StringMap parse_platforms(const Strings& flags) {
  StringMap platforms;
  for (const auto& flag : flags) {
    constexpr std::string_view kForm = "LABEL=IMAGE or LABEL=-self-hosted";
    const auto [label, image] = halves("-P", flag, '=', kForm);
    if (image.starts_with('-') && image != "-self-hosted") malformed("-P", flag, kForm);
    platforms[ascii_lower(label)] = image;
  }
  return platforms;
}

StringMap parse_local_repositories(const Strings& flags) {
  StringMap folders;
  for (const auto& flag : flags) {
    constexpr std::string_view kForm = "OWNER/REPO@REF=FOLDER";
    auto [name, folder] = halves("--local-repository", flag, '=', kForm);
    if (const auto scheme = name.find("://"); scheme != std::string::npos)
      name.erase(0, name.find('/', scheme + 3) + 1);
    const auto reference = workflow::Reference::parse(name);
    if (!reference || reference->kind != workflow::Reference::Kind::repository ||
        !reference->path.empty())
      malformed("--local-repository", flag, kForm);
    folder = resolve_typed_path(current_directory(), folder);
    if (!is_directory(folder))
      throw InvalidInput(
          cat("--local-repository ", printable(name), ": there is no folder ", quote(folder)));
    folders[reference->repository_key()] = folder;
  }
  return folders;
}

std::map<std::string, Strings> parse_matrix_filter(const Strings& flags) {
  std::map<std::string, Strings> filter;
  for (const auto& flag : flags) {
    const auto [key, value] = halves("--matrix", flag, ':', "KEY:VALUE");
    filter[ascii_lower(key)].push_back(value);
  }
  return filter;
}

void enter_directory(const std::string& directory) {
  if (directory.empty() || ::chdir(directory.c_str()) == 0) return;
  const auto reason = std::generic_category().message(errno);
  throw InvalidInput(cat("-C ", quote(directory), ": ", reason));
}

}  // namespace heddle::run
