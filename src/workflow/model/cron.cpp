#include "workflow/model/cron.h"

#include <algorithm>
#include <ctime>

#include "support/base/error.h"
#include "support/base/text.h"
#include "support/base/units.h"

namespace heddle::workflow {
namespace {

struct Field {
  std::string_view name;
  int lowest;
  int highest;
  std::string_view value_names;
};

constexpr std::array<Field, 5> kFields = {
    {{"minute", 0, 59, ""},
     {"hour", 0, 23, ""},
     {"day of the month", 1, 31, ""},
     {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
     {"day of the week", 0, 6, "sun mon tue wed thu fri sat"}}};

/// Returns -1 if `text` is no value of the field.
int value_of(const std::string& text, const Field& field) {
  const auto names = words(field.value_names);
  if (const auto named = std::ranges::find(names, ascii_lower(text)); named != names.end()) {
    return field.lowest + static_cast<int>(named - names.begin());
  }
  const int value = all_digits(text) && text.size() <= 4 ? std::stoi(text) : -1;
  return value >= field.lowest && value <= field.highest ? value : -1;
}

/// Returns false if the term is not valid.
bool allow(const std::string& term, const Field& field, std::bitset<60>& values) {
  const auto stepped = split(term, '/');
  const auto step = stepped.size() == 1 ? 1 : parse_unsigned(stepped[1]).value_or(0);
  const auto ends = split(stepped[0], '-');
  const bool is_all = stepped[0] == "*";
  const int first = is_all ? field.lowest : value_of(ends.front(), field);
  // "20/15" goes on to the field's end.
  const int last = is_all || (ends.size() == 1 && stepped.size() == 2)
                       ? field.highest
                       : value_of(ends.back(), field);
  if (stepped.size() > 2 || step == 0 || ends.size() > 2 || first < 0 || last < first) return false;
  for (int value = first; value <= last; ++value) {
    if (static_cast<std::uint64_t>(value - first) % step == 0)
      values.set(static_cast<std::size_t>(value));
  }
  return true;
}

}  // namespace

Cron::Cron(std::string_view text) {
  const auto given = words(text);
  if (given.size() != kFields.size()) {
    throw Error(
        cat("a cron expression has 5 fields (minute, hour, day of the month, month, day of the "
            "week), not ",
            given.size()));
  }
  for (std::size_t at = 0; at < given.size(); ++at) {
    const auto& field = kFields.at(at);
    for (const auto& term : split(given[at], ',')) {
      if (allow(term, field, allowed_.at(at))) continue;
      throw Error(cat(quote(term), " is no ", field.name, "; use ", field.lowest, " to ",
                      field.highest, ", *, a range a-b or a step */n"));
    }
  }
  takes_either_day_ = !given[2].starts_with('*') && !given[4].starts_with('*');
}

std::optional<std::int64_t> Cron::latest_tick(std::int64_t after, std::int64_t until) const {
  constexpr std::int64_t kMinute = 60;
  constexpr std::int64_t kDay = 86'400;
  for (std::int64_t time = until - (until % kMinute); time > after; time -= kMinute) {
    std::tm date{};
    const std::time_t moment = time;
    if (::gmtime_r(&moment, &date) == nullptr) break;
    const auto has = [&](std::size_t field, int value) {
      return allowed_.at(field).test(static_cast<std::size_t>(value));
    };
    const bool is_day = takes_either_day_ ? has(2, date.tm_mday) || has(4, date.tm_wday)
                                          : has(2, date.tm_mday) && has(4, date.tm_wday);
    if (!is_day || !has(3, date.tm_mon + 1)) {
      time -= time % kDay;
    } else if (has(1, date.tm_hour) && has(0, date.tm_min)) {
      return time;
    }
  }
  return std::nullopt;
}

}  // namespace heddle::workflow
