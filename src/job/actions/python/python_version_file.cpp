#include "job/actions/python/python_version_file.h"

#include "support/os/environment.h"

namespace heddle::actions {
namespace {

/// Returns the one-line strings of a TOML file, under keys of the form "table.key".
StringMap toml_strings(std::string_view content) {
  StringMap values;
  std::string table;
  for (const auto& line : words(content, "\n")) {
    if (line.starts_with('[')) table = trim(line.substr(1, line.find(']') - 1));
    const auto equals = line.find('=');
    if (equals == std::string::npos) continue;
    const std::string value(trim(line.substr(equals + 1)));
    if (!value.starts_with('"') && !value.starts_with('\'')) continue;
    values.emplace(cat(table, '.', trim(line.substr(0, equals))),
                   value.substr(1, value.find(value[0], 1) - 1));
  }
  return values;
}

Strings first_of(const StringMap& values, const Strings& keys) {
  for (const auto& key : keys) {
    if (values.contains(key)) return {lookup(values, key)};
  }
  return {};
}

}  // namespace

Strings python_versions_in(std::string_view name, std::string_view content) {
  if (name.ends_with(".toml")) {
    return first_of(toml_strings(content),
                    {"project.requires-python", "tool.poetry.dependencies.python"});
  }
  if (name == "Pipfile") {
    return first_of(toml_strings(content),
                    {"requires.python_full_version", "requires.python_version"});
  }
  Strings versions;
  for (const auto& line : words(content, "\n")) {
    const std::string text(trim(line.substr(0, line.find('#'))));
    const auto fields = words(text, " \t");
    if (fields.empty()) continue;
    // pyenv names an environment "3.12.1/envs/NAME".
    if (name != ".tool-versions") versions.push_back(text.substr(0, text.find('/')));
    if (name == ".tool-versions" && fields.size() > 1 && fields[0] == "python") return {fields[1]};
  }
  return versions;
}

}  // namespace heddle::actions
