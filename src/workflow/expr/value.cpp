#include "workflow/expr/value.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "support/base/text.h"
#include "support/base/unicode.h"

namespace heddle::expr {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t kLargestSearchedObject = 48;

/// Formats a number in .NET's "G15" format, which GitHub uses.
std::string format_number(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  if (number == 0) return "0";
  std::array<char, 32> digits{};
  const auto end =
      std::to_chars(digits.begin(), digits.end(), number, std::chars_format::general, 15);
  return ascii_upper({digits.data(), end.ptr});
}

/// Returns the index's key for a later spelling of a key. No folded key has a lower-case letter.
std::string variant_key(std::string_view key) {
  return cat('v', key);
}

double parse_radix(std::string_view digits, int radix) {
  std::uint32_t bits = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), bits, radix);
  // GitHub reads these as signed 32-bit integers.
  return failure == std::errc() && end == digits.end() ? static_cast<std::int32_t>(bits) : kNan;
}

}  // namespace

Value::Value(Array value) : data_(std::make_shared<const Array>(std::move(value))) {}
Value::Value(Object value) : data_(std::make_shared<const Object>(std::move(value))) {}

Value Value::unknown() {
  Value value;
  value.data_ = Unknown();
  return value;
}

bool Value::has_unknown() const {
  return is_unknown() || std::ranges::any_of(array(), &Value::has_unknown) ||
         std::ranges::any_of(object(), &Value::has_unknown, &Object::Entry::second);
}

const std::string& Value::string() const {
  static const std::string empty;
  return is_string() ? std::get<std::string>(data_) : empty;
}

const Array& Value::array() const {
  static const Array empty;
  return is_array() ? *std::get<std::shared_ptr<const Array>>(data_) : empty;
}

const Object& Value::object() const {
  static const Object empty;
  return is_object() ? *std::get<std::shared_ptr<const Object>>(data_) : empty;
}

const Value& Value::operator[](std::string_view key) const {
  static const Value null;
  const auto* found = object().find(key);
  return found == nullptr ? null : *found;
}

bool Value::truthy() const {
  if (is_string()) return !string().empty();
  if (!is_primitive()) return true;
  const double number = to_number();
  return number != 0 && !std::isnan(number);
}

double Value::to_number() const {
  switch (kind()) {
    case Kind::null:
      return 0;
    case Kind::boolean:
      return std::get<bool>(data_) ? 1 : 0;
    case Kind::number:
      return std::get<double>(data_);
    case Kind::string:
      return parse_number(string());
    default:
      return kNan;
  }
}

std::string Value::to_string() const {
  switch (kind()) {
    case Kind::null:
      return "";
    case Kind::boolean:
      return truthy() ? "true" : "false";
    case Kind::number:
      return format_number(to_number());
    case Kind::string:
      return string();
    case Kind::array:
      return "Array";
    default:
      return "Object";
  }
}

std::string_view Value::describe_kind() const {
  constexpr std::array<std::string_view, 7> kNames = {
      "nothing", "a boolean", "a number", "a string", "a list", "a mapping", "unknown"};
  return kNames.at(data_.index());
}

Object::Object(std::initializer_list<Entry> entries) {
  entries_.reserve(entries.size());
  for (const auto& [key, value] : entries) set(key, value);
}

Object Object::case_sensitive() {
  Object object;
  object.case_sensitive_ = true;
  return object;
}

std::string Object::index_key(std::string_view key) const {
  return case_sensitive_ ? std::string(key) : fold_case(key);
}

std::size_t Object::position_of(std::string_view key) const {
  if (!index_.empty()) {
    auto found = has_case_variants_ ? index_.find(variant_key(key)) : index_.end();
    if (found == index_.end()) found = index_.find(index_key(key));
    return found == index_.end() ? size() : found->second;
  }
  for (std::size_t at = 0; has_case_variants_ && at < size(); ++at) {
    if (entries_[at].first == key) return at;
  }
  const bool ascii = is_ascii(key);
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    if (case_sensitive_) return entry.first == key;
    return ascii ? entry.first.size() == key.size() && equals_ignoring_case(entry.first, key)
                 : fold_case(entry.first) == fold_case(key);
  });
  return static_cast<std::size_t>(found - entries_.begin());
}

const Value* Object::find(std::string_view key) const {
  const auto position = position_of(key);
  return position < size() ? &entries_[position].second : nullptr;
}

void Object::set(std::string_view key, Value value) {
  if (const auto position = position_of(key); position < size()) {
    entries_[position].second = std::move(value);
    return;
  }
  append(key, std::move(value));
}

bool Object::set_exactly(std::string_view key, Value value) {
  if (const auto position = position_of(key); position < size()) {
    if (entries_[position].first == key) {
      entries_[position].second = std::move(value);
      return false;
    }
    has_case_variants_ = true;
  }
  append(key, std::move(value));
  return true;
}

void Object::append(std::string_view key, Value value) {
  constexpr std::size_t kUsualSize = 4;
  if (entries_.empty()) entries_.reserve(kUsualSize);
  entries_.emplace_back(key, std::move(value));
  if (size() <= kLargestSearchedObject) return;
  for (auto next = index_.size(); next < size(); ++next) {
    const auto& name = entries_[next].first;
    if (!index_.emplace(index_key(name), next).second) index_.emplace(variant_key(name), next);
  }
}

void Object::set_all(const Object& other) {
  for (const auto& [key, value] : other) set(key, value);
}

std::vector<std::string> Object::keys() const {
  Strings names;
  names.reserve(size());
  for (const auto& entry : entries_) names.push_back(entry.first);
  return names;
}

bool loosely_equal(const Value& a, const Value& b) {
  if (a.is_string() && b.is_string()) return fold_case(a.string()) == fold_case(b.string());
  if (a.is_array() && b.is_array()) return &a.array() == &b.array();
  if (a.is_object() && b.is_object()) return &a.object() == &b.object();
  return a.to_number() == b.to_number();
}

bool loosely_less(const Value& a, const Value& b) {
  if (a.is_string() && b.is_string()) return fold_case(a.string()) < fold_case(b.string());
  return a.to_number() < b.to_number();
}

double parse_number(std::string_view text) {
  text = trim(text);
  if (text.empty()) return 0;
  if (text.starts_with("0x")) return parse_radix(text.substr(2), 16);
  if (text.starts_with("0o")) return parse_radix(text.substr(2), 8);
  const auto magnitude = text.substr(text[0] == '+' || text[0] == '-' ? 1 : 0);
  if (magnitude != "Infinity" &&
      magnitude.find_first_not_of("0123456789.eE+-") != std::string_view::npos) {
    return kNan;
  }
  const std::string copy(text);
  char* end = nullptr;
  const double number = std::strtod(copy.c_str(), &end);
  return *end == '\0' ? number : kNan;
}

}  // namespace heddle::expr
