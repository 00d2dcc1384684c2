#include "workflow/model/yaml.h"

#include <yaml.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <unordered_map>

#include "support/os/files.h"

namespace heddle::workflow {
namespace {

using expr::Value;

constexpr int kMaxYamlDepth = 50;
constexpr std::size_t kMaxYamlNodes = 200'000;
constexpr std::size_t kUsualLength = 4;
/// Like the limit on nodes, this counts what aliases repeat.
constexpr std::size_t kMaxExpandedBytes = 10 * kMebibyte;

struct YamlError {
  Position position;
  std::string message;
  std::string hint;
};

Position position_of(const yaml_mark_t& mark) {
  return {static_cast<int>(mark.line) + 1, static_cast<int>(mark.column) + 1};
}

std::string_view view(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

std::optional<Value> core_number(std::string_view text) {
  if (text == ".nan" || text == ".NaN" || text == ".NAN")
    return std::numeric_limits<double>::quiet_NaN();
  const auto magnitude = text.substr(text.starts_with('+') || text.starts_with('-') ? 1 : 0);
  if (magnitude == ".inf" || magnitude == ".Inf" || magnitude == ".INF") {
    return std::numeric_limits<double>::infinity() * (text.starts_with('-') ? -1 : 1);
  }
  if (magnitude.empty() || (!is_digit(magnitude[0]) && magnitude[0] != '.')) return std::nullopt;
  const double number = expr::parse_number(text);
  return std::isnan(number) ? std::nullopt : std::optional<Value>(number);
}

/// Returns the value of a scalar without quotes, by YAML 1.2's core schema.
Value core_value(std::string_view text) {
  if (text.size() > 5 && is_letter(text[0])) return text;
  if (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL") return {};
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  auto number = core_number(text);
  return number ? std::move(*number) : text;
}

Value tagged_value(std::string_view tag, std::string_view text, bool plain, Position position) {
  const auto type = without_prefix(tag, "tag:yaml.org,2002:");
  if (type == "str") return text;
  if (!has({"null", "bool", "int", "float"}, type)) {
    throw YamlError{
        position, cat("the tag ", quote(tag), " is not supported"),
        tag.starts_with('!') ? "put quotes around a value that starts with \"!\"" : "remove it"};
  }
  Value value = core_value(text);
  const bool whole = value.is_number() &&
                     (!contains(text, ".") && std::trunc(value.to_number()) == value.to_number());
  const bool fits = (type == "null" && value.is_null()) || (type == "bool" && value.is_boolean()) ||
                    (type == "int" && whole) || (type == "float" && value.is_number());
  if (!fits || !plain) {
    throw YamlError{position,
                    cat(plain ? quote(text) : "a quoted value", " does not fit the tag !!", type),
                    "remove the tag"};
  }
  return value;
}

int height(const Node& node) {
  int below = 0;
  for (const auto& item : node.items) below = std::max(below, height(item));
  for (const auto& entry : node.entries) below = std::max(below, height(entry.value));
  return node.is_scalar() ? 0 : below + 1;
}

/// Returns the earlier entry with `key`, ignoring case. `index` is filled only for large mappings.
const Entry* find_earlier(const Node& mapping, const std::string& key,
                          std::unordered_map<std::string, std::size_t>& index) {
  constexpr std::size_t kLargestSearched = 32;
  const auto& entries = mapping.entries;
  if (entries.size() <= kLargestSearched) return mapping.find_ignoring_case(key);
  for (auto next = index.size(); next < entries.size(); ++next)
    index.emplace(ascii_lower(entries[next].key), next);
  const auto found = index.find(ascii_lower(key));
  return found == index.end() ? nullptr : &entries[found->second];
}

class YamlReader {
 public:
  explicit YamlReader(const Reporter& reporter) : reporter_(reporter), source_(*reporter.source()) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(
        &parser_, reinterpret_cast<const unsigned char*>(source_.text.data()), source_.text.size());
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
  }
  YamlReader(const YamlReader&) = delete;
  YamlReader& operator=(const YamlReader&) = delete;
  ~YamlReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  Node document() {
    Node root{.kind = Node::Kind::scalar};
    bool seen = false;
    next();
    while (next() == YAML_DOCUMENT_START_EVENT) {
      const auto start = position_of(event_.start_mark);
      next();
      Node content = node(0);
      next();
      if (content.is_scalar() && content.scalar.is_null()) continue;
      if (std::exchange(seen, true))
        throw YamlError{start, "a second YAML document starts here", "keep one for each file"};
      root = std::move(content);
    }
    return root;
  }

 private:
  struct Anchor {
    Node node;
    std::size_t nodes = 0;
    std::size_t bytes = 0;
  };

  yaml_event_type_t next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) throw syntax_problem();
    return event_.type;
  }

  [[nodiscard]] YamlError syntax_problem() const {
    const std::string_view problem = parser_.problem == nullptr ? "out of memory" : parser_.problem;
    if (parser_.error == YAML_READER_ERROR) {
      const auto before = std::string_view(source_.text).substr(0, parser_.problem_offset);
      return {{static_cast<int>(std::ranges::count(before, '\n')) + 1,
               static_cast<int>(before.size() - before.rfind('\n'))},
              cat("this is not YAML text: ", problem),
              "save the file as UTF-8, without control characters"};
    }
    auto at = position_of(parser_.problem_mark);
    const auto line = source_.line(at.line);
    if (const auto tab = line.find('\t'); tab < line.find_first_not_of(" \t")) {
      return {{at.line, static_cast<int>(tab) + 1},
              "this line is indented with a tab",
              "YAML allows only spaces"};
    }
    for (const int number : {at.line, at.line - 1}) {
      const auto near = source_.line(number);
      if (const auto colon = near.find(":\u00A0"); colon != std::string_view::npos) {
        return {{number, static_cast<int>(colon) + 2},
                "a no-break space follows this colon",
                "replace it with an ordinary space"};
      }
    }
    const std::string_view context = parser_.context == nullptr ? "" : parser_.context;
    if (contains(context, "quoted scalar") || contains(context, "simple key"))
      at = position_of(parser_.context_mark);
    return {at, cat("invalid YAML: ", problem, context.empty() ? "" : " ", context),
            contains(problem, "mapping values")
                ? "check the indentation, and put quotes around a value with \": \" in it"
                : "check the indentation and the quotes here and on the line before"};
  }

  void grow(std::size_t nodes, std::size_t bytes, int depth) {
    nodes_ += nodes;
    bytes_ += bytes;
    const auto at = position_of(event_.start_mark);
    if (depth > kMaxYamlDepth)
      throw YamlError{at, cat("the YAML is nested more than ", kMaxYamlDepth, " deep"), ""};
    if (nodes_ > kMaxYamlNodes || bytes_ > kMaxExpandedBytes) {
      throw YamlError{at,
                      cat("with its aliases expanded, the file passes the limit of ", kMaxYamlNodes,
                          " values or ", kMaxExpandedBytes / kMebibyte, " MiB"),
                      ""};
    }
  }

  Node alias(int depth) {
    const auto name = view(event_.data.alias.anchor);
    const auto found = anchors_.find(name);
    if (found == anchors_.end()) {
      throw YamlError{position_of(event_.start_mark),
                      cat("no anchor ", quote(name), " stands before this alias"),
                      "put quotes around a value that starts with \"*\""};
    }
    grow(found->second.nodes, found->second.bytes, depth + height(found->second.node));
    return found->second.node;
  }

  Node node(int depth) {
    if (event_.type == YAML_ALIAS_EVENT) return alias(depth);
    const auto nodes_before = nodes_;
    const auto bytes_before = bytes_;
    std::string anchor;
    Node made{.position = position_of(event_.start_mark)};
    if (event_.type == YAML_SCALAR_EVENT) {
      anchor = view(event_.data.scalar.anchor);
      scalar(made);
    } else if (event_.type == YAML_SEQUENCE_START_EVENT) {
      anchor = view(event_.data.sequence_start.anchor);
      made.kind = Node::Kind::sequence;
      grow(1, 0, depth + 1);
      made.items.reserve(kUsualLength);
      while (next() != YAML_SEQUENCE_END_EVENT) made.items.push_back(node(depth + 1));
    } else {
      anchor = view(event_.data.mapping_start.anchor);
      mapping(made, depth + 1);
    }
    made.last_line = position_of(event_.end_mark).line;
    if (!anchor.empty()) anchors_[anchor] = {made, nodes_ - nodes_before, bytes_ - bytes_before};
    return made;
  }

  void scalar(Node& made) {
    const auto& data = event_.data.scalar;
    const std::string_view text(reinterpret_cast<const char*>(data.value), data.length);
    const bool plain = data.style == YAML_PLAIN_SCALAR_STYLE;
    grow(1, text.size(), 0);
    made.kind = Node::Kind::scalar;
    if (data.tag != nullptr) {
      made.scalar = tagged_value(view(data.tag), text, plain, made.position);
    } else {
      made.scalar = plain ? core_value(text) : text;
    }
  }

  void mapping(Node& made, int depth) {
    made.kind = Node::Kind::mapping;
    grow(1, 0, depth);
    made.entries.reserve(kUsualLength);
    std::unordered_map<std::string, std::size_t> index;
    while (next() != YAML_MAPPING_END_EVENT) {
      const Node key = node(depth);
      if (!key.is_scalar()) {
        throw YamlError{key.position, "a key must be a word or a string",
                        "an expression starts with ${{, not {{"};
      }
      next();
      Entry entry{key.text(), key.position, node(depth)};
      if (entry.key == "<<") {
        reporter_.error(key.position, "yaml", "GitHub does not support the merge key \"<<\"",
                        "make the whole value an alias, or repeat its keys");
        continue;
      }
      const auto* first = find_earlier(made, entry.key, index);
      if (first == nullptr || expr::has_expression(entry.key)) {
        made.entries.push_back(std::move(entry));
      } else {
        reporter_.error(
            key.position, "duplicate-key",
            cat("the key ", quote(entry.key), " is already defined on line ", first->position.line),
            first->key != entry.key ? "keys ignore case" : "remove or rename one");
      }
    }
  }

  const Reporter& reporter_;
  const SourceFile& source_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::map<std::string, Anchor, std::less<>> anchors_;
  std::size_t nodes_ = 0;
  std::size_t bytes_ = 0;
};

void refuse_conflict_marker(std::string_view text) {
  for (int line = 1; !text.empty(); ++line) {
    if (is_conflict_marker(text))
      throw YamlError{{line, 1}, "this is a merge conflict marker", "resolve the conflict"};
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
}

}  // namespace

Node parse_yaml(const Reporter& reporter) {
  try {
    refuse_conflict_marker(reporter.source()->text);
    return YamlReader(reporter).document();
  } catch (const YamlError& problem) {
    reporter.error(problem.position, "yaml", problem.message, problem.hint);
    return {};
  }
}

}  // namespace heddle::workflow
