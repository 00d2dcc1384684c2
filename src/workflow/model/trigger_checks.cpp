#include "workflow/model/checks.h"
#include "workflow/model/cron.h"
#include "workflow/model/filter_pattern.h"
#include "workflow/model/inputs.h"

namespace heddle::workflow {
namespace {

void check_filters(const Node& trigger, const Reporter& reporter) {
  for (const auto& [key, position, patterns] : trigger.entries) {
    if (!key.starts_with("branches") && !key.starts_with("tags") && !key.starts_with("paths"))
      continue;
    if (const auto* opposite = trigger.find(key + "-ignore")) {
      reporter.warning(opposite->position, "filter",
                       cat("GitHub does not allow ", quote(opposite->key), " beside ", quote(key)),
                       cat("list the exceptions in ", quote(key), " with a leading \"!\""));
    }
    for (const auto* pattern : patterns.one_or_many()) {
      try {
        static_cast<void>(FilterPattern(pattern->text()));
      } catch (const Error& error) {
        reporter.error(pattern->position, "filter", cat("invalid pattern ", quote(pattern->text())),
                       error.what());
      }
    }
  }
}

void check_schedule(const Node& schedule, const Reporter& reporter) {
  for (const auto& item : schedule.items) {
    try {
      if (!item["cron"].text().empty()) static_cast<void>(Cron(item["cron"].text()));
    } catch (const Error& error) {
      reporter.error(item["cron"].position, "cron", error.what());
    }
  }
}

void check_input(const Entry& input, const Reporter& reporter) {
  const auto type = input_type(input.value);
  if (type == "choice" && input.value["options"].items.empty()) {
    reporter.error(input.position, "input",
                   cat("the choice ", quote(input.key), " has no \"options\""));
    return;
  }
  const auto& fallback = input.value["default"];
  if (fallback.text().empty() || fallback.has_expressions()) return;
  if (!convert_input(input.value, fallback.scalar)) {
    reporter.error(fallback.position, "input",
                   cat("the default of ", quote(input.key), " must be ",
                       describe_input(input.value), ", not ", quote(fallback.text())));
  } else if (type == "string" && !fallback.scalar.is_string()) {
    reporter.warning(fallback.position, "input-default",
                     cat("the default of the string ", quote(input.key), " is ",
                         fallback.scalar.describe_kind(), " and reads as ", quote(fallback.text())),
                     "put it in quotes");
  }
}

}  // namespace

void check_triggers(const Node& on, const Reporter& reporter) {
  for (const auto& [event, position, trigger] : on.entries) {
    check_filters(trigger, reporter);
    check_schedule(trigger, reporter);
    if (event != "workflow_call" && event != "workflow_dispatch") continue;
    for (const auto& input : trigger["inputs"].entries) check_input(input, reporter);
  }
}

}  // namespace heddle::workflow
