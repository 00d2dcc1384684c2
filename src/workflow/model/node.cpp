#include "workflow/model/node.h"

#include <algorithm>

#include "support/base/unicode.h"

namespace heddle::workflow {

const Entry* Node::find(std::string_view key) const {
  const auto found = std::ranges::find(entries, key, &Entry::key);
  return found == entries.end() ? nullptr : &*found;
}

const Entry* Node::find_ignoring_case(std::string_view key) const {
  const auto found = std::ranges::find_if(
      entries, [&](const Entry& each) { return equals_ignoring_case(each.key, key); });
  return found == entries.end() ? nullptr : &*found;
}

const Node& Node::operator[](std::string_view key) const {
  static const Node absent;
  const auto* entry = find(key);
  return entry == nullptr ? absent : entry->value;
}

Strings Node::keys() const {
  Strings names;
  for (const auto& entry : entries) names.push_back(entry.key);
  return names;
}

std::vector<const Node*> Node::one_or_many() const {
  std::vector<const Node*> nodes;
  if (is_scalar() && !scalar.is_null()) nodes.push_back(this);
  for (const auto& item : items) nodes.push_back(&item);
  return nodes;
}

Strings Node::texts() const {
  Strings all;
  for (const auto* node : one_or_many()) all.push_back(node->text());
  return all;
}

const expr::Template& Node::as_template() const {
  if (!parsed_template) parsed_template = std::make_shared<const expr::Template>(text());
  return *parsed_template;
}

const expr::Condition& Node::as_condition() const {
  static const expr::Condition none("");
  if (kind == Kind::absent) return none;
  if (!parsed_condition) parsed_condition = std::make_shared<const expr::Condition>(text());
  return *parsed_condition;
}

bool Node::has_expressions() const {
  return expr::has_expression(scalar.string()) ||
         std::ranges::any_of(items, &Node::has_expressions) ||
         std::ranges::any_of(entries, [](const Entry& entry) {
           return expr::has_expression(entry.key) || entry.value.has_expressions();
         });
}

// Quoting, folding and indentation move characters about but keep the words and their order. So
// this finds the word at `offset` in the source, skipping its earlier occurrences.
Position Node::position_of(std::size_t offset, const SourceFile& source) const {
  const std::string_view value = scalar.string();
  if (offset >= value.size()) return position;
  const auto word = value.substr(
      offset, std::max<std::size_t>(value.find_first_of(" \n'\"\\", offset) - offset, 1));
  int earlier = 0;
  for (auto at = value.find(word); at < offset; at = value.find(word, at + 1)) ++earlier;

  const auto first = source.line(position.line);
  if (first.empty()) return position;
  auto rest = std::string_view(source.text)
                  .substr(static_cast<std::size_t>(first.data() - source.text.data()));
  for (int number = position.line; number <= last_line && !rest.empty(); ++number) {
    const auto line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    for (auto at = line.find(word); at != kNotFound; at = line.find(word, at + 1)) {
      const int column = static_cast<int>(character_count(line.substr(0, at))) + 1;
      if ((number > position.line || column >= position.column) && earlier-- == 0)
        return {number, column};
    }
  }
  return position;
}

bool is_insert_directive(std::string_view key) {
  return replace_all(key, " ", "") == "${{insert}}";
}

}  // namespace heddle::workflow
