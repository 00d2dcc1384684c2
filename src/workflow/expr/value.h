#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

namespace heddle::expr {

class Value;
class Object;
using Array = std::vector<Value>;

/// A JSON value. Copies of an array or object share their content, and are equal only to each
/// other, as in GitHub's expressions.
class Value {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, string, array, object, unknown };

  Value() = default;
  Value(bool value) : data_(value) {}
  Value(double value) : data_(value) {}
  template <std::integral Integer>
  Value(Integer value) : data_(static_cast<double>(value)) {}
  Value(std::string value) : data_(std::move(value)) {}
  Value(std::string_view value) : data_(std::string(value)) {}
  Value(const char* value) : data_(std::string(value)) {}
  Value(Array value);
  Value(Object value);
  /// A view of an object that its owner goes on changing.
  explicit Value(std::shared_ptr<const Object> value) : data_(std::move(value)) {}

  /// In a plan, a value that will exist only at run time. An expression that needs it cannot be
  /// evaluated.
  [[nodiscard]] static Value unknown();

  [[nodiscard]] Kind kind() const { return static_cast<Kind>(data_.index()); }
  [[nodiscard]] bool is_null() const { return kind() == Kind::null; }
  [[nodiscard]] bool is_boolean() const { return kind() == Kind::boolean; }
  [[nodiscard]] bool is_number() const { return kind() == Kind::number; }
  [[nodiscard]] bool is_string() const { return kind() == Kind::string; }
  [[nodiscard]] bool is_array() const { return kind() == Kind::array; }
  [[nodiscard]] bool is_object() const { return kind() == Kind::object; }
  [[nodiscard]] bool is_unknown() const { return kind() == Kind::unknown; }
  /// Returns whether the value is unknown or holds an unknown at any depth.
  [[nodiscard]] bool has_unknown() const;
  [[nodiscard]] bool is_primitive() const { return kind() <= Kind::string; }

  /// `string`, `array` and `object` return an empty one if the value is of another kind.
  [[nodiscard]] const std::string& string() const;
  [[nodiscard]] const Array& array() const;
  [[nodiscard]] const Object& object() const;
  /// Returns a property, or null if there is none.
  [[nodiscard]] const Value& operator[](std::string_view key) const;

  /// These three methods are GitHub's type coercions.
  [[nodiscard]] bool truthy() const;
  [[nodiscard]] double to_number() const;
  [[nodiscard]] std::string to_string() const;

  /// Returns the kind for messages, such as "a string" or "a list".
  [[nodiscard]] std::string_view describe_kind() const;

 private:
  struct Unknown {};

  std::variant<std::monostate, bool, double, std::string, std::shared_ptr<const Array>,
               std::shared_ptr<const Object>, Unknown>
      data_;
};

/// Properties in the order of their insertion. Keys ignore case unless asked not to.
class Object {
 public:
  using Entry = std::pair<std::string, Value>;

  Object() = default;
  Object(std::initializer_list<Entry> entries);
  [[nodiscard]] static Object case_sensitive();

  /// If several keys differ only in case, the one that is spelled as `key` wins, and else the
  /// first.
  [[nodiscard]] const Value* find(std::string_view key) const;
  /// Replaces the property that `find` gives for `key`, or adds one.
  void set(std::string_view key, Value value);
  /// Replaces only a property whose key has the very same spelling. Returns false if it did.
  bool set_exactly(std::string_view key, Value value);
  void set_all(const Object& other);

  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }

 private:
  [[nodiscard]] std::size_t position_of(std::string_view key) const;
  [[nodiscard]] std::string index_key(std::string_view key) const;
  void append(std::string_view key, Value value);

  std::vector<Entry> entries_;
  /// The index is empty while the object is small enough to search.
  std::unordered_map<std::string, std::size_t> index_;
  bool case_sensitive_ = false;
  /// Some keys differ only in case.
  bool has_case_variants_ = false;
};

/// Returns `text` as a value, or null if it is empty.
[[nodiscard]] inline Value or_null(const std::string& text) {
  return text.empty() ? Value() : Value(text);
}

/// GitHub's `==`: values of different kinds are compared as numbers, and strings ignore case.
[[nodiscard]] bool loosely_equal(const Value& a, const Value& b);
/// GitHub's `<`.
[[nodiscard]] bool loosely_less(const Value& a, const Value& b);

/// Parses a decimal, `0x` or `0o` number or `Infinity`. Blank text gives 0, and other text NaN.
[[nodiscard]] double parse_number(std::string_view text);

/// Returns an object of strings with the entries of a map.
template <typename Map>
[[nodiscard]] Object to_object(const Map& map, Object into = {}) {
  for (const auto& [key, value] : map) into.set(key, value);
  return into;
}

}  // namespace heddle::expr
