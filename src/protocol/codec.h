#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "protocol/result.h"
#include "support/base/error.h"
#include "support/os/environment.h"
#include "workflow/expr/json.h"
#include "workflow/model/node.h"

// Converts messages and stored records to and from JSON.
//
// - A struct takes part by listing its members: with `HEDDLE_FIELDS` if it is only sent, and in
//   `static void fields(auto& self, auto&& field)` if it is stored. In a variant it needs a
//   `kType`.
// - An enumeration takes part with a function `names_of(Enumeration)`, which returns the names of
//   its values in order, with spaces between them.
// - A member that the JSON lacks keeps its default, and an unknown member is ignored. So adding a
//   member does not change a format's version.
// - A struct that comes by the thousand, and whose defaults are all empty, declares `kOmitsEmpty`.

namespace heddle::protocol {

[[nodiscard]] inline expr::Value encode(const expr::Value& value) {
  return value;
}
[[nodiscard]] inline expr::Value encode(const std::string& text) {
  return text;
}
[[nodiscard]] expr::Value encode(Result result);
[[nodiscard]] expr::Value encode(const StringMap& map);
[[nodiscard]] expr::Value encode(const workflow::Node& node);

/// Every `decode` throws `Error` for a value of the wrong kind.
inline void decode(const expr::Value& from, expr::Value& into) {
  into = from;
}
void decode(const expr::Value& from, bool& into);
void decode(const expr::Value& from, int& into);
void decode(const expr::Value& from, std::size_t& into);
void decode(const expr::Value& from, double& into);
void decode(const expr::Value& from, std::string& into);
void decode(const expr::Value& from, Result& into);
void decode(const expr::Value& from, StringMap& into);
void decode(const expr::Value& from, workflow::Node& into);

/// These two look up an enumerator in `names_of`. `position_in` throws `InvalidInput`.
[[nodiscard]] std::string name_in(std::string_view names, std::size_t position);
[[nodiscard]] std::size_t position_in(std::string_view names, std::string_view name);

template <typename T>
concept Named = requires(T value) { names_of(value); };

template <Named T>
[[nodiscard]] expr::Value encode(T value) {
  return name_in(names_of(value), static_cast<std::size_t>(value));
}

template <Named T>
void decode(const expr::Value& from, T& into) {
  std::string name;
  decode(from, name);
  into = static_cast<T>(position_in(names_of(into), name));
}

template <typename T>
concept Described = requires(T& value) { T::fields(value, [](std::string_view, auto&) {}); };

template <Described T>
[[nodiscard]] expr::Value encode(const T& record, expr::Object into = {});
template <Described T>
void decode(const expr::Value& from, T& into);

template <typename T>
[[nodiscard]] expr::Value encode(const std::optional<T>& value);
template <typename T>
void decode(const expr::Value& from, std::optional<T>& into);

template <typename T>
[[nodiscard]] expr::Value encode(const std::vector<T>& items) {
  expr::Array array;
  array.reserve(items.size());
  for (const auto& item : items) array.push_back(encode(item));
  return array;
}

template <typename T>
void decode(const expr::Value& from, std::vector<T>& into) {
  for (const auto& item : from.array()) decode(item, into.emplace_back());
}

template <typename T>
expr::Value encode(const std::optional<T>& value) {
  return value ? encode(*value) : expr::Value();
}

template <typename T>
void decode(const expr::Value& from, std::optional<T>& into) {
  if (!from.is_null()) decode(from, into.emplace());
}

template <Described T>
expr::Value encode(const T& record, expr::Object into) {
  T::fields(record, [&]<typename Member>(std::string_view name, const Member& member) {
    if constexpr (requires { T::kOmitsEmpty; }) {
      if (member == Member()) return;
    }
    into.set(name, encode(member));
  });
  return into;
}

template <Described T>
void decode(const expr::Value& from, T& into) {
  T::fields(into, [&](std::string_view name, auto& member) {
    if (const auto* value = from.object().find(name)) decode(*value, member);
  });
}

template <typename... Alternatives>
[[nodiscard]] expr::Value encode(const std::variant<Alternatives...>& message,
                                 expr::Object into = {}) {
  return std::visit(
      [&]<typename T>(const T& alternative) {
        into.set("type", T::kType);
        return encode(alternative, std::move(into));
      },
      message);
}

template <typename... Alternatives>
void decode(const expr::Value& from, std::variant<Alternatives...>& into) {
  const auto& type = from["type"].string();
  const bool known = ((type == Alternatives::kType &&
                       (decode(from, into.template emplace<Alternatives>()), true)) ||
                      ...);
  if (!known) throw Error(cat("unknown type ", quote(type)));
}

template <typename T>
[[nodiscard]] T decoded(const expr::Value& from) {
  T result{};
  decode(from, result);
  return result;
}

/// These two convert to JSON text and back. `unpack` throws `Error`.
[[nodiscard]] std::string pack(const auto& message) {
  return expr::to_json(encode(message));
}
template <typename Message>
[[nodiscard]] Message unpack(std::string_view payload) {
  return decoded<Message>(expr::parse_json(payload, expr::JsonDialect::lenient));
}

}  // namespace heddle::protocol
