#include "workflow/model/strategy.h"

#include <algorithm>

#include "workflow/model/expand.h"

namespace heddle::workflow {
namespace {

using expr::Array;
using expr::Object;
using expr::Value;

/// This bounds the work on a product that `exclude` would have to cut down to the limit of legs.
constexpr std::size_t kMaxCombinations = 100'000;

/// Returns whether every scalar in `filter` equals the one at the same place in `value`.
bool agrees(const Value& filter, const Value& value) {
  if (filter.is_primitive()) return loosely_equal(filter, value);
  for (std::size_t at = 0; at < filter.array().size(); ++at) {
    if (!agrees(filter.array()[at], at < value.array().size() ? value.array()[at] : Value()))
      return false;
  }
  return std::ranges::all_of(
      filter.object(), [&](const auto& entry) { return agrees(entry.second, value[entry.first]); });
}

void collect_name_parts(const Value& value, Strings& parts) {
  if (value.is_primitive() && !value.to_string().empty()) parts.push_back(value.to_string());
  for (const auto& item : value.array()) collect_name_parts(item, parts);
  for (const auto& entry : value.object()) collect_name_parts(entry.second, parts);
}

class MatrixExpander {
 public:
  MatrixExpander(const Value& matrix, const Node& written, Position fallback)
      : written_(written), fallback_(written ? written.position : fallback) {
    if (!matrix.is_object())
      fail("", cat("the matrix must be a mapping, not ", matrix.describe_kind(),
                   "; fromJSON converts a string"));
    for (const auto& [key, values] : matrix.object()) {
      if (!values.is_array())
        fail(key,
             cat("the matrix key ", quote(key), " must be a list, not ", values.describe_kind()));
      if (key == "include" || key == "exclude") continue;
      if (values.array().empty()) fail(key, cat("the matrix key ", quote(key), " has no values"));
      vectors_.set(key, values);
    }
    for (const auto& entry : entries_of(matrix, "include")) add_include(entry);
    excludes_ = entries_of(matrix, "exclude");
    for (const auto& entry : excludes_) check_exclude(entry);
    if (vectors_.empty() && includes_.empty()) fail("", "the matrix has no values");
  }

  std::vector<MatrixLeg> expand() {
    std::size_t total = vectors_.empty() ? 0 : 1;
    for (const auto& entry : vectors_) {
      total *= entry.second.array().size();
      if (total > kMaxCombinations) fail_too_large();
    }
    for (std::size_t number = 0; number < total; ++number)
      add_combination(combination(number, total));
    for (const auto& include : includes_) {
      if (include.used) continue;
      Object values = include.filter.object();
      values.set_all(include.extra);
      add_leg(std::move(values), {});
    }
    return std::move(legs_);
  }

 private:
  struct Include {
    /// The keys that are vectors of the matrix, and the others.
    Value filter;
    Object extra;
    bool used = false;
  };

  [[noreturn]] void fail(std::string_view key, const std::string& message) const {
    throw ExpansionError(written_[key] ? written_[key].position : fallback_, message);
  }

  [[noreturn]] void fail_too_large() const {
    fail("", cat("the matrix has more than ", kMaxMatrixLegs, " legs"));
  }

  [[nodiscard]] const Array& entries_of(const Value& matrix, std::string_view key) const {
    for (const auto& entry : matrix[key].array()) {
      if (entry.object().empty())
        fail(key, cat("each entry of ", quote(key), " must be a mapping with at least one key"));
    }
    return matrix[key].array();
  }

  void add_include(const Value& entry) {
    Object filter;
    Object extra;
    for (const auto& [key, value] : entry.object())
      (vectors_.find(key) == nullptr ? extra : filter).set(key, value);
    includes_.push_back({std::move(filter), std::move(extra)});
  }

  void check_exclude(const Value& entry) const {
    for (const auto& key : entry.object().keys()) {
      if (vectors_.find(key) != nullptr) continue;
      fail("exclude", cat("\"exclude\" names ", quote(key), ", which is no key of the matrix",
                          vectors_.empty() ? "" : "; ", suggest(key, vectors_.keys(), "its keys")));
    }
  }

  /// The first vector changes slowest.
  [[nodiscard]] Object combination(std::size_t number, std::size_t block) const {
    Object values;
    for (const auto& [key, vector] : vectors_) {
      block /= vector.array().size();
      values.set(key, vector.array()[number / block % vector.array().size()]);
    }
    return values;
  }

  void add_combination(const Value& values) {
    if (std::ranges::any_of(excludes_, [&](const Value& filter) { return agrees(filter, values); }))
      return;
    Object extra;
    for (auto& include : includes_) {
      if (!agrees(include.filter, values)) continue;
      include.used = true;
      extra.set_all(include.extra);
    }
    add_leg(values, extra);
  }

  void add_leg(const Value& named, const Object& extra) {
    if (legs_.size() == kMaxMatrixLegs) fail_too_large();
    Object values = named.object();
    values.set_all(extra);
    collect_name_parts(named, legs_.emplace_back(MatrixLeg{std::move(values), {}}).name_parts);
  }

  const Node& written_;
  Position fallback_;
  Object vectors_;
  std::vector<Include> includes_;
  Array excludes_;
  std::vector<MatrixLeg> legs_;
};

}  // namespace

Strategy expand_strategy(const Node& strategy, const expr::Bindings& bindings) {
  const Value value = expand(strategy, bindings);
  const auto fail = [&](std::string_view key, std::string_view wanted) {
    throw ExpansionError((strategy[key] ? strategy[key] : strategy).position,
                         cat(quote(key), " must be ", wanted));
  };
  if (strategy && !value.is_object()) fail("strategy", "a mapping");
  Strategy result;
  for (const auto& [key, setting] : value.object()) {
    if (key == "matrix") {
      result.legs = MatrixExpander(setting, strategy[key], strategy.position).expand();
    } else if (key == "fail-fast") {
      if (!setting.is_boolean()) fail(key, "true or false; fromJSON converts a string");
      result.fail_fast = setting.truthy();
    } else if (key == "max-parallel") {
      if (!setting.is_number()) fail(key, "a number; fromJSON converts a string");
      if (const double limit = setting.to_number(); limit >= 1)
        result.max_parallel = static_cast<std::size_t>(std::min(limit, 1e9));
    } else {
      fail(key, "one of matrix, fail-fast and max-parallel");
    }
  }
  // Even when `exclude` removes every leg, GitHub runs the job once.
  if (result.legs.empty()) result.legs.emplace_back();
  return result;
}

}  // namespace heddle::workflow
