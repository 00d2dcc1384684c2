#include "workflow/model/simple_yaml.h"

#include <algorithm>
#include <utility>

#include "support/base/text.h"
#include "workflow/model/yaml_core.h"

namespace heddle::workflow {
namespace {

constexpr std::size_t kMostKeys = 128;
constexpr std::size_t kLongestKey = 128;

int indent_of(std::string_view line) {
  return static_cast<int>(std::min(line.find_first_not_of(' '), line.size()));
}

bool is_key_character(char c) {
  return is_alphanumeric(c) || c == '_' || c == '-' || c == '.' || c == '/';
}

bool starts_plain(std::string_view text) {
  if (text.empty() || is_alphanumeric(text[0])) return !text.empty();
  return text[0] == '-' ? text.size() > 1 && is_alphanumeric(text[1])
                        : contains("$./_(~+", text.substr(0, 1));
}

/// Each method returns false to give up.
class SimpleReader {
 public:
  explicit SimpleReader(std::string_view text) : unread_(text) {}

  bool document(Node& root) {
    next_content();
    if (rest_ == "---" && column_ == 0) next_content();
    return column_ == 0 && key_length() > 0 && mapping(root, 1) && column_ < 0;
  }

 private:
  [[nodiscard]] std::string_view peek_line() const { return unread_.substr(0, unread_.find('\n')); }

  void next_line() {
    rest_ = peek_line();
    ended_with_break_ = rest_.size() < unread_.size();
    unread_.remove_prefix(rest_.size() + (ended_with_break_ ? 1 : 0));
    ++line_;
    column_ = 0;
  }

  void advance(std::size_t count) {
    rest_.remove_prefix(count);
    column_ += static_cast<int>(count);
  }

  /// Passes over spaces. True if nothing but a comment is left of the line.
  bool at_line_end() {
    const auto spaces = static_cast<std::size_t>(indent_of(rest_));
    const bool comment_may_start = spaces > 0 || column_ == 0;
    advance(spaces);
    return rest_.empty() || (rest_[0] == '#' && comment_may_start);
  }

  /// The column is -1 at the end of the text.
  void next_content() {
    while (!unread_.empty()) {
      next_line();
      if (!at_line_end()) return;
    }
    rest_ = {};
    column_ = -1;
  }

  [[nodiscard]] bool at_dash() const { return rest_.starts_with("- "); }

  [[nodiscard]] std::size_t key_length() const {
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_key_character) - rest_.begin());
    const auto after = rest_.substr(length);
    const bool is_key = length <= kLongestKey && (after == ":" || after.starts_with(": "));
    return is_key && (is_alphanumeric(rest_[0]) || rest_[0] == '_') ? length : 0;
  }

  bool begin(Node& node, Node::Kind kind, int depth) {
    node.kind = kind;
    node.position = {line_, column_ + 1};
    node.last_line = line_;
    return ++nodes_ < kMaxYamlNodes / 2 && depth < kMaxYamlDepth;
  }

  bool block(Node& node, int parent, int depth) {
    if (at_dash()) return sequence(node, depth);
    return key_length() > 0 ? mapping(node, depth) : value(node, parent, depth);
  }

  bool add_key(Node& node) {
    const auto length = key_length();
    auto key = core_value(rest_.substr(0, length)).to_string();
    if (length == 0 || node.entries.size() == kMostKeys || node.find_ignoring_case(key) != nullptr)
      return false;
    node.entries.push_back({std::move(key), {line_, column_ + 1}, {}});
    advance(length + 1);
    return true;
  }

  bool mapping(Node& node, int depth) {
    if (!begin(node, Node::Kind::mapping, depth)) return false;
    const int indent = column_;
    node.entries.reserve(4);
    while (column_ == indent) {
      if (!add_key(node) || !mapping_value(node.entries.back().value, indent, depth + 1))
        return false;
      node.last_line = node.entries.back().value.last_line;
    }
    return column_ < indent;
  }

  bool mapping_value(Node& node, int indent, int depth) {
    if (!begin(node, Node::Kind::scalar, depth)) return false;
    if (!at_line_end()) return value(node, indent, depth);
    next_content();
    const bool has_content = column_ > indent || (column_ == indent && at_dash());
    return !has_content || block(node, indent, depth);
  }

  bool sequence(Node& node, int depth) {
    if (!begin(node, Node::Kind::sequence, depth)) return false;
    const int indent = column_;
    while (column_ == indent && at_dash()) {
      advance(1);
      if (at_line_end() || !block(node.items.emplace_back(), indent, depth + 1)) return false;
      node.last_line = node.items.back().last_line;
    }
    return column_ <= indent;
  }

  /// Anything but a block mapping or list. Leaves the reader at the next content.
  bool value(Node& node, int parent, int depth) {
    if (!begin(node, Node::Kind::scalar, depth)) return false;
    bool read = false;
    if (rest_[0] == '|' || rest_[0] == '>') {
      read = block_scalar(node, parent);
    } else if (rest_[0] == '[' || rest_[0] == '{') {
      read = flow(node, depth) && at_line_end();
    } else {
      read = starts_plain(rest_) ? plain(node, parent) : quoted(node) && at_line_end();
    }
    node.last_line = line_;
    next_content();
    return read && column_ <= parent;
  }

  bool plain(Node& node, int parent) {
    std::string text;
    while (true) {
      const auto hash = rest_.find('#');
      const auto comment = hash == kNotFound ? kNotFound : rest_.find(" #", hash - 1);
      const auto part = trim(rest_.substr(0, comment));
      if (contains(part, ": ") || part.ends_with(':')) return false;
      text += part;
      const auto following = peek_line();
      const auto words = following.substr(static_cast<std::size_t>(indent_of(following)));
      if (comment != kNotFound || indent_of(following) <= parent || words.empty() ||
          words[0] == '#')
        break;
      text += ' ';
      next_line();
      rest_ = words;
    }
    node.scalar = core_value(text);
    return true;
  }

  bool quoted(Node& node) {
    if (rest_.empty() || (rest_[0] != '"' && rest_[0] != '\'')) return false;
    const auto end = rest_.find(rest_[0], 1);
    const auto content = rest_.substr(1, end - 1);
    if (end == kNotFound || (rest_[0] == '"' && contains(content, "\\"))) return false;
    node.scalar = content;
    advance(end + 1);
    return true;
  }

  /// A `[]` or `{}` on one line.
  bool flow(Node& node, int depth) {
    const bool keyed = rest_[0] == '{';
    const char closer = keyed ? '}' : ']';
    node.kind = keyed ? Node::Kind::mapping : Node::Kind::sequence;
    while (rest_[0] != closer) {
      advance(1);
      if (at_line_end() || (keyed && (!add_key(node) || at_line_end()))) return false;
      if (!flow_item(keyed ? node.entries.back().value : node.items.emplace_back(), depth + 1))
        return false;
      if (at_line_end() || (rest_[0] != ',' && rest_[0] != closer)) return false;
    }
    advance(1);
    return true;
  }

  bool flow_item(Node& item, int depth) {
    if (!begin(item, Node::Kind::scalar, depth)) return false;
    if (rest_[0] == '[' || rest_[0] == '{') return flow(item, depth);
    if (!starts_plain(rest_)) return quoted(item);
    const auto length = std::min(rest_.find_first_of(",[]{}:#?"), rest_.size());
    item.scalar = core_value(trim(rest_.substr(0, length)));
    advance(length);
    return true;
  }

  bool block_scalar(Node& node, int parent) {
    const bool folds = rest_[0] == '>';
    const bool strips = rest_.substr(1).starts_with('-');
    advance(strips ? 2 : 1);
    const int indent = indent_of(peek_line());
    if (!at_line_end() || indent <= parent || trim(peek_line()).empty()) return false;

    std::string text;
    std::size_t breaks = 0;
    bool joinable = false;
    while (!unread_.empty() && (indent_of(peek_line()) >= indent || trim(peek_line()).empty())) {
      next_line();
      const auto content = rest_.substr(std::min(static_cast<std::size_t>(indent), rest_.size()));
      if (!content.empty()) {
        const bool joins = std::exchange(joinable, folds && content[0] != ' ') && joinable;
        text.append(joins && breaks == 1 ? " " : std::string(breaks - (joins ? 1 : 0), '\n'))
            .append(content);
        breaks = 0;
      }
      if (ended_with_break_) ++breaks;
    }
    if (!strips && breaks > 0) text += '\n';
    node.scalar = std::move(text);
    return true;
  }

  std::string_view unread_;
  /// Of the current line.
  std::string_view rest_;
  int line_ = 0;
  int column_ = 0;
  bool ended_with_break_ = false;
  std::size_t nodes_ = 0;
};

}  // namespace

Node read_simple_yaml(std::string_view text) {
  const auto is_unusual = [](char c) { return (c < ' ' && c != '\n') || c > '~'; };
  Node root;
  if (std::ranges::any_of(text, is_unusual) || !SimpleReader(text).document(root)) return {};
  return root;
}

}  // namespace heddle::workflow
