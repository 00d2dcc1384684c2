#include "config/env_file.h"

#include <algorithm>
#include <utility>

#include "support/base/error.h"
#include "support/base/text.h"
#include "workflow/model/yaml.h"

namespace heddle::config {
namespace {

class EnvReader {
 public:
  EnvReader(std::string_view text, std::string_view name) : text_(text), name_(name) {}

  StringMap read() {
    StringMap variables;
    while (skip(" \t\n"), at_ < text_.size()) {
      if (text_[at_] == '#') {
        take_until("\n");
        continue;
      }
      const auto start = at_;
      auto key = this->key();
      if (variables.contains(key))
        fail(start, cat(quote(key), " is a duplicate; remove one of its lines"));
      skip(" \t");
      variables[std::move(key)] =
          text_.substr(at_).starts_with('"') || text_.substr(at_).starts_with('\'') ? quoted()
                                                                                    : bare();
    }
    return variables;
  }

 private:
  [[noreturn]] void fail(std::size_t at, std::string_view message) const {
    const auto before = text_.substr(0, at);
    const workflow::Position position{static_cast<int>(std::ranges::count(before, '\n')) + 1,
                                      static_cast<int>(at - before.rfind('\n'))};
    throw InvalidInput(cat(workflow::locate(name_, position), ": ", message));
  }

  void skip(std::string_view characters) {
    at_ = std::min(text_.find_first_not_of(characters, at_), text_.size());
  }

  std::string_view take_until(std::string_view characters) {
    const auto start =
        std::exchange(at_, std::min(text_.find_first_of(characters, at_), text_.size()));
    return text_.substr(start, at_ - start);
  }

  std::string key() {
    const auto start = at_;
    if (is_conflict_marker(text_.substr(at_)))
      fail(start, "this is a merge conflict marker; resolve the conflict");
    const auto parts = words(take_until("=:\n"), " \t");
    const bool named = parts.size() == 1 || (parts.size() == 2 && parts[0] == "export");
    if (!named || at_ == text_.size() || text_[at_] == '\n') {
      fail(start,
           "expected NAME=VALUE; put quotes around a value of several lines, and # before a "
           "comment");
    }
    ++at_;
    return parts.back();
  }

  std::string bare() {
    const auto start = at_;
    const auto line = take_until("\n");
    for (auto hash = line.find('#'); hash != kNotFound; hash = line.find('#', hash + 1)) {
      if (is_space(text_[start + hash - 1])) return std::string(trim(line.substr(0, hash)));
    }
    return std::string(trim(line));
  }

  std::string quoted() {
    constexpr std::string_view kEscaped = "nrt\"\\$";
    constexpr std::string_view kMeanings = "\n\r\t\"\\$";
    const auto start = at_;
    const char closer = text_[at_++];
    std::string value;
    for (; at_ < text_.size() && text_[at_] != closer; ++at_) {
      const bool escapes = closer == '"' && text_[at_] == '\\' && at_ + 1 < text_.size();
      const auto known = escapes ? kEscaped.find(text_[at_ + 1]) : kNotFound;
      value += known == kNotFound ? text_[at_] : kMeanings[known];
      if (known != kNotFound) ++at_;
    }
    if (at_++ == text_.size()) fail(start, "this quote is never closed");
    skip(" \t");
    const auto after = at_;
    if (const auto rest = take_until("\n"); !rest.empty() && rest[0] != '#') {
      fail(after, "text follows the closing quote; put the whole value inside the quotes");
    }
    return value;
  }

  std::string_view text_;
  std::string_view name_;
  std::size_t at_ = 0;
};

StringMap parse_yaml_variables(const workflow::SourcePtr& source) {
  workflow::Diagnostics problems;
  const auto root = workflow::parse_yaml({source, problems});
  const auto fail = [&](workflow::Position position, std::string_view message) {
    throw InvalidInput(cat(locate(source->name, position), ": ", message));
  };
  if (!problems.empty())
    fail(problems[0].position, problems[0].rule == "yaml"
                                   ? "invalid YAML; put quotes around each value"
                                   : problems[0].message);
  if (root.is_sequence() || !root.scalar.is_null()) fail(root.position, "expected NAME: VALUE");
  StringMap variables;
  for (const auto& [key, position, value] : root.entries) {
    if (!value.is_scalar()) fail(position, "expected NAME: VALUE");
    if (value.scalar.is_number() &&
        !has(words(source->line(value.position.line), " \t:,{}"), value.text())) {
      fail(value.position, "YAML would change this number; put quotes around it");
    }
    variables[key] = value.text();
  }
  return variables;
}

}  // namespace

StringMap parse_env_file(std::string_view text, std::string_view name) {
  return EnvReader(text, name).read();
}

StringMap read_env_file(const std::string& path, const std::string& name) {
  const auto source = workflow::read_source(path, name);
  return path.ends_with(".yml") || path.ends_with(".yaml") ? parse_yaml_variables(source)
                                                           : parse_env_file(source->text, name);
}

}  // namespace heddle::config
