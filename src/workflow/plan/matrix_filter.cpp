#include "workflow/plan/matrix_filter.h"

#include <algorithm>

namespace heddle::plan {
namespace {

using expr::Value;

bool is_typed_as(const Value& value, const std::string& text) {
  return text == value.to_string() ||
         (value.is_number() && expr::parse_number(text) == value.to_number());
}

/// Explains why no kept leg has the value `wanted` for `key`, or returns "" if one has.
std::string describe_misfit(const MatrixFilter& filter, const std::vector<Value>& legs,
                            const std::string& key, const std::string& wanted) {
  Strings keys;
  Strings values;
  bool is_ruled_out = false;
  for (const auto& leg : legs) {
    for (const auto& [name, value] : leg.object()) {
      if (!has(keys, name)) keys.push_back(name);
      if (!equals_ignoring_case(name, key)) continue;
      if (is_typed_as(value, wanted) && passes(filter, leg)) return {};
      is_ruled_out |= is_typed_as(value, wanted);
      if (!has(values, value.to_string())) values.push_back(value.to_string());
    }
  }
  if (values.empty())
    return cat("--matrix: no matrix has the key ", quote(key), keys.empty() ? "" : "; ",
               suggest(key, keys, "the keys"));
  return cat("--matrix: no leg has ", quote(wanted), " for ", quote(key),
             is_ruled_out ? " together with the values that are given for the other keys"
                          : "; its values: " + printable(join(values)));
}

}  // namespace

bool passes(const MatrixFilter& filter, const Value& leg) {
  return std::ranges::all_of(filter, [&](const auto& entry) {
    const auto* value = leg.object().find(entry.first);
    return value == nullptr || std::ranges::any_of(entry.second, [&](const std::string& text) {
             return is_typed_as(*value, text);
           });
  });
}

Strings describe_misfits(const MatrixFilter& filter, const std::vector<Value>& legs) {
  Strings messages;
  for (const auto& [key, values] : filter) {
    for (const auto& wanted : values) {
      auto message = describe_misfit(filter, legs, key, wanted);
      if (!message.empty() && !has(messages, message)) messages.push_back(std::move(message));
    }
  }
  return messages;
}

}  // namespace heddle::plan
