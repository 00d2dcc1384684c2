#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/text.h"
#include "workflow/expr/template.h"
#include "workflow/model/diagnostics.h"

namespace heddle::workflow {

struct Entry;

/// A YAML value and where it stands, with aliases expanded and expressions not yet evaluated.
struct Node {
  /// `absent` is what looking up a missing key gives.
  enum class Kind : std::uint8_t { absent, scalar, sequence, mapping };

  Kind kind = Kind::absent;
  Position position;
  int last_line = 1;
  expr::Value scalar;
  std::vector<Node> items;
  std::vector<Entry> entries;
  /// What `as_template` and `as_condition` have parsed. Because of these, a tree belongs to one
  /// thread.
  mutable std::shared_ptr<const expr::Template> parsed_template;
  mutable std::shared_ptr<const expr::Condition> parsed_condition;

  explicit operator bool() const { return kind != Kind::absent; }
  [[nodiscard]] bool is_scalar() const { return kind == Kind::scalar; }
  [[nodiscard]] bool is_sequence() const { return kind == Kind::sequence; }
  [[nodiscard]] bool is_mapping() const { return kind == Kind::mapping; }

  [[nodiscard]] const Entry* find(std::string_view key) const;
  [[nodiscard]] const Entry* find_ignoring_case(std::string_view key) const;
  [[nodiscard]] const Node& operator[](std::string_view key) const;
  [[nodiscard]] Strings keys() const;

  /// Returns a scalar as a string, and an empty string for anything else.
  [[nodiscard]] std::string text() const {
    return scalar.is_null() ? std::string() : scalar.to_string();
  }
  /// Returns the items of a list, or the scalar itself, for keys that take either.
  [[nodiscard]] std::vector<const Node*> one_or_many() const;
  [[nodiscard]] Strings texts() const;

  /// These two methods parse a scalar's expressions once, and throw `SyntaxError`.
  [[nodiscard]] const expr::Template& as_template() const;
  [[nodiscard]] const expr::Condition& as_condition() const;

  /// Returns whether an expression stands anywhere in this node or below it.
  [[nodiscard]] bool has_expressions() const;
  /// Returns where the byte at `offset` of this scalar stands in `source`.
  [[nodiscard]] Position position_of(std::size_t offset, const SourceFile& source) const;
};

struct Entry {
  std::string key;
  Position position;
  Node value;
};

/// Returns whether `key` is `${{ insert }}`, which merges its mapping into the one around it.
[[nodiscard]] bool is_insert_directive(std::string_view key);

}  // namespace heddle::workflow
