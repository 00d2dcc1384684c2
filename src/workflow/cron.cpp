#include "workflow/cron.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"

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

/// -1 if `text` is no value of the field.
int value_of(const std::string& text, const Field& field) {
  const auto names = words(field.value_names);
  if (const auto named = std::ranges::find(names, ascii_lower(text)); named != names.end()) {
    return field.lowest + static_cast<int>(named - names.begin());
  }
  const int value = all_digits(text) && text.size() <= 4 ? std::stoi(text) : -1;
  return value >= field.lowest && value <= field.highest ? value : -1;
}

bool is_valid(const std::string& term, const Field& field) {
  const auto stepped = split(term, '/');
  if (stepped.size() > 2) return false;
  if (stepped.size() == 2 &&
      (!all_digits(stepped[1]) || stepped[1].find_first_not_of('0') == std::string::npos))
    return false;
  if (stepped[0] == "*") return true;
  const auto ends = split(stepped[0], '-');
  return ends.size() <= 2 && value_of(ends.front(), field) >= 0 &&
         value_of(ends.back(), field) >= value_of(ends.front(), field);
}

}  // namespace

void check_cron(std::string_view text) {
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
      if (is_valid(term, field)) continue;
      throw Error(cat(quote(term), " is no ", field.name, "; use ", field.lowest, " to ",
                      field.highest, ", *, a range a-b or a step */n"));
    }
  }
}

}  // namespace heddle::workflow
