#include "job/log/workflow_command.h"

#include <array>

#include "support/base/text.h"

namespace heddle::job {
namespace {

/// Decodes the escapes of line breaks, of `%` and of the characters in `also`.
std::string unescape(std::string_view text, std::string_view also) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kEscapes = {
      {{"%0D", "\r"},
       {"%0A", "\n"},
       {"%3A", ":"},
       {"%2C", ","},
       {"%3B", ";"},
       {"%5D", "]"},
       {"%25", "%"}}};
  std::string out(text);
  for (const auto& [escape, character] : kEscapes) {
    if (contains("\r\n%", character) || contains(also, character))
      out = replace_all(out, escape, character);
  }
  return out;
}

WorkflowCommand read_header(std::string_view header, char separator, std::string_view escaped) {
  WorkflowCommand command;
  const auto space = header.find(' ');
  command.name = ascii_lower(header.substr(0, space));
  if (space == kNotFound) return command;
  for (const auto& property : split(trim(header.substr(space)), separator)) {
    const auto equals = property.find('=');
    if (equals == kNotFound || equals == 0 || equals + 1 == property.size()) continue;
    command.properties[ascii_lower(property.substr(0, equals))] =
        unescape(property.substr(equals + 1), escaped);
  }
  return command;
}

}  // namespace

std::optional<WorkflowCommand> WorkflowCommand::parse(std::string_view line) {
  while (!line.empty() && is_space(line.front())) line.remove_prefix(1);
  const auto end = line.starts_with("::") ? line.find("::", 2) : kNotFound;
  if (end == kNotFound) return std::nullopt;
  auto command = read_header(line.substr(2, end - 2), ',', ":,");
  command.data = unescape(line.substr(end + 2), "");
  return command;
}

std::optional<WorkflowCommand> WorkflowCommand::parse_older_form(std::string_view line) {
  const auto start = line.find("##[");
  const auto end = line.find(']', start);
  if (end == kNotFound) return std::nullopt;
  auto command = read_header(line.substr(start + 3, end - start - 3), ';', ";]");
  command.data = unescape(line.substr(end + 1), ";]");
  return command;
}

int position_from(const std::string& text) {
  return all_digits(text) && text.size() < 10 ? std::stoi(text) : 0;
}

}  // namespace heddle::job
