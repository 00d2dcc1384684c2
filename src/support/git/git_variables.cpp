#include "support/git/git_variables.h"

#include "support/base/text.h"
#include "support/base/units.h"

namespace heddle {

StringMap users_git_environment() {
  // Other variables stay, since a credential helper may read any variable, such as GIT_TOKEN.
  constexpr std::string_view kDropped =
      "GIT_ATTR_SOURCE GIT_CONFIG GIT_DEFAULT_HASH GIT_DEFAULT_REF_FORMAT GIT_DIFF_OPTS "
      "GIT_EXTERNAL_DIFF GIT_GLOB_PATHSPECS GIT_GRAFT_FILE GIT_ICASE_PATHSPECS "
      "GIT_LITERAL_PATHSPECS GIT_NAMESPACE GIT_NOGLOB_PATHSPECS GIT_PROTOCOL GIT_QUARANTINE_PATH "
      "GIT_SHALLOW_FILE GIT_TEMPLATE_DIR GIT_TEST_FSMONITOR";
  auto variables = inherited_environment();
  std::erase_if(variables, [&](const auto& variable) { return among(variable.first, kDropped); });
  variables["GIT_NO_REPLACE_OBJECTS"] = "1";
  return variables;
}

StringMap neutral_git_environment() {
  auto variables = inherited_environment();
  std::erase_if(variables, [](const auto& variable) {
    const auto& name = variable.first;
    return (name.starts_with("GIT_") && name != "GIT_EXEC_PATH") || name == "XDG_CONFIG_HOME";
  });
  overlay(variables,
          {{"HOME", "/dev/null"}, {"GIT_CONFIG_NOSYSTEM", "1"}, {"GIT_ATTR_NOSYSTEM", "1"}});
  return variables;
}

StringMap without_lazy_fetch() {
  // An older git knows only the second variable, which allows a protocol that does not exist.
  return {{"GIT_NO_LAZY_FETCH", "1"}, {"GIT_ALLOW_PROTOCOL", "none"}};
}

StringMap with_alternate_objects(const std::string& folder) {
  if (folder.empty()) return {};
  return {{"GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted_for_git(folder)}};
}

std::string quoted_for_git(const std::string& path) {
  // git splits such a list at colons or line ends, except inside double quotes.
  return cat('"', replace_all(replace_all(path, "\\", "\\\\"), "\"", "\\\""), '"');
}

void add_git_setting(StringMap& variables, const std::string& key, const std::string& value) {
  const auto count = variables.contains("GIT_CONFIG_COUNT") ? variables["GIT_CONFIG_COUNT"]
                                                            : get_variable("GIT_CONFIG_COUNT");
  const auto next = parse_unsigned(count).value_or(0);
  variables[cat("GIT_CONFIG_KEY_", next)] = key;
  variables[cat("GIT_CONFIG_VALUE_", next)] = value;
  variables["GIT_CONFIG_COUNT"] = cat(next + 1);
}

StringMap parse_git_settings(std::string_view output) {
  StringMap settings;
  for (const auto& record : split(output, '\0')) {
    if (record.empty()) continue;
    const auto end = record.find('\n');
    settings[record.substr(0, end)] = end == kNotFound ? "true" : record.substr(end + 1);
  }
  return settings;
}

bool is_true_for_git(std::string_view value) {
  return !value.empty() && !among(ascii_lower(value), "false no off 0");
}

}  // namespace heddle
