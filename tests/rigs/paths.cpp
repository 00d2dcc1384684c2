#include "rigs/paths.h"

#include <algorithm>

#include "support/os/environment.h"

namespace heddle::test {

std::string program_path() {
  const auto other = get_variable("HEDDLE_TEST_PROGRAM");
  return other.empty() ? HEDDLE_PROGRAM : other;
}
std::string built_path(std::string_view relative) {
  return resolve_path(parent_path(HEDDLE_PROGRAM), relative);
}
std::string source_path(std::string_view relative) {
  return resolve_path(HEDDLE_SOURCE_DIR, relative);
}
std::string shared_path(std::string_view relative) {
  return resolve_path(HEDDLE_SHARED_DIR, relative);
}

Strings files_in(const std::string& folder, std::string_view suffix) {
  auto names = list_directory(folder);
  std::erase_if(names, [&](const std::string& name) { return !name.ends_with(suffix); });
  return names.empty() ? Strings{"absent"} : names;
}

std::string test_name_for(std::string_view file) {
  std::string name(file.substr(0, file.rfind('.')));
  std::ranges::replace_if(name, [](char c) { return !is_alphanumeric(c); }, '_');
  return name;
}

}  // namespace heddle::test
