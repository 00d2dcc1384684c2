#include "job/actions/common/storage_step.h"

#include "support/os/files.h"

namespace heddle::actions {

std::string required_input(const Invocation& step, std::string_view name) {
  auto value = step.input(name);
  if (value.empty()) throw Error(cat("the input ", quote(name), " is required, and is empty"));
  return value;
}

std::string chosen_input(const Invocation& step, std::string_view name, std::string_view choices,
                         std::string_view fallback) {
  auto value = step.input(name, fallback);
  if (const auto allowed = words(choices); !has(allowed, value))
    throw Error(cat(quote(name), " cannot be ", quote(value), "; ", suggest(value, allowed)));
  return value;
}

void check_flags(const Invocation& step, std::string_view names) {
  for (const auto& name : words(names)) {
    const auto value = step.input(name, "true");
    if (!among(value, "true True TRUE false False FALSE"))
      throw Error(cat(quote(name), " must be true or false, not ", quote(value)));
  }
}

Glob glob_of(const Invocation& step, Strings patterns) {
  auto home = lookup(step.environment, "HOME");
  if (home.empty()) home = get_variable("HOME");
  return {std::move(patterns), step.workspace(), resolve_path(step.workspace(), home)};
}

storage::Pulse pulse_of(const Invocation& step) {
  return [&job = step.job] { job.check_for_stop(); };
}

storage::Sink Meter::before(storage::Sink sink) {
  return [this, sink = std::move(sink)](std::string_view bytes) {
    sink(bytes);
    add(bytes.size());
  };
}

}  // namespace heddle::actions
