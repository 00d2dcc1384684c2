#include "protocol/codec.h"

#include <algorithm>

namespace heddle::protocol {
namespace {

using expr::Array;
using expr::Value;
using workflow::Node;

void require(bool fits, std::string_view wanted, const Value& found) {
  if (!fits) throw Error(cat("expected ", wanted, ", found ", found.describe_kind()));
}

double number_within(const Value& from, double lowest, double highest) {
  require(from.is_number() && from.to_number() >= lowest && from.to_number() <= highest,
          "a number in range", from);
  return from.to_number();
}

const Array& tuple_of(const Value& from, std::size_t size) {
  require(from.array().size() == size, "a list of fixed length", from);
  return from.array();
}

void decode_position(const Array& tuple, workflow::Position& into) {
  decode(tuple[0], into.line);
  decode(tuple[1], into.column);
}

}  // namespace

std::string name_in(std::string_view names, std::size_t position) {
  return split(names, ' ').at(position);
}

std::size_t position_in(std::string_view names, std::string_view name) {
  const auto all = split(names, ' ');
  const auto found = std::ranges::find(all, name);
  if (found == all.end()) throw InvalidInput(cat(quote(name), ": ", suggest(name, words(names))));
  return static_cast<std::size_t>(found - all.begin());
}

Value encode(Result result) {
  return name_of(result);
}

// A map is a list of pairs, because keys that differ only in case are different variables.
Value encode(const StringMap& map) {
  Array pairs;
  for (const auto& [key, value] : map) pairs.emplace_back(Array{key, value});
  return pairs;
}

// A node is [line, column, content]. The content of a mapping is
// {entries: [[line, column, key, node]]}.
Value encode(const Node& node) {
  if (!node) return {};
  Value content = node.is_sequence() ? encode(node.items) : node.scalar;
  if (node.is_mapping()) {
    Array entries;
    for (const auto& [key, position, value] : node.entries) {
      entries.emplace_back(Array{position.line, position.column, key, encode(value)});
    }
    content = expr::Object{{"entries", std::move(entries)}};
  }
  return Array{node.position.line, node.position.column, std::move(content)};
}

void decode(const Value& from, bool& into) {
  require(from.is_boolean(), "a boolean", from);
  into = from.truthy();
}

void decode(const Value& from, int& into) {
  into = static_cast<int>(number_within(from, -2e9, 2e9));
}

void decode(const Value& from, std::size_t& into) {
  into = static_cast<std::size_t>(number_within(from, 0, 9e15));
}

void decode(const Value& from, double& into) {
  into = number_within(from, -1e300, 1e300);
}

void decode(const Value& from, std::string& into) {
  require(from.is_string(), "a string", from);
  into = from.string();
}

void decode(const Value& from, Result& into) {
  const auto* found = std::ranges::find(kResultNames, from.string());
  require(found != kResultNames.end(), "a result", from);
  into = static_cast<Result>(found - kResultNames.begin());
}

void decode(const Value& from, StringMap& into) {
  for (const auto& pair : from.array()) {
    const auto& parts = tuple_of(pair, 2);
    into[parts[0].string()] = parts[1].string();
  }
}

void decode(const Value& from, Node& into) {
  if (from.is_null()) return;
  const auto& tuple = tuple_of(from, 3);
  decode_position(tuple, into.position);
  const Value& content = tuple[2];
  if (content.is_primitive()) {
    into.kind = Node::Kind::scalar;
    into.scalar = content;
    return;
  }
  into.kind = content.is_array() ? Node::Kind::sequence : Node::Kind::mapping;
  decode(content, into.items);
  for (const auto& item : content["entries"].array()) {
    const auto& parts = tuple_of(item, 4);
    auto& entry = into.entries.emplace_back();
    decode_position(parts, entry.position);
    decode(parts[2], entry.key);
    decode(parts[3], entry.value);
  }
}

}  // namespace heddle::protocol
