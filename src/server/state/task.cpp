#include "server/state/task.h"

#include <algorithm>
#include <array>

#include "protocol/codec.h"

namespace heddle::server {
namespace {

constexpr auto kEventNames =
    std::to_array<std::string_view>({"push", "pull_request", "merge_group", "workflow_dispatch",
                                     "repository_dispatch", "schedule"});
constexpr auto kStateNames = std::to_array<std::string_view>(
    {"queued", "awaiting-approval", "starting", "running", "reporting", "done"});
constexpr auto kVerdictNames = std::to_array<std::string_view>(
    {"", "idle", "failed", "cancelled", "held", "approved", "unreachable"});

template <typename Enum>
std::optional<Enum> find_by_name(const auto& names, std::string_view name) {
  const auto index = std::ranges::find(names, name) - names.begin();
  return index == std::ssize(names) ? std::nullopt : std::optional(static_cast<Enum>(index));
}

template <typename Enum>
void decode_name(const auto& names, std::string_view noun, const expr::Value& from, Enum& into) {
  const auto name = protocol::decoded<std::string>(from);
  const auto found = find_by_name<Enum>(names, name);
  if (!found) throw Error(cat("unknown ", noun, ' ', quote(name)));
  into = *found;
}

}  // namespace

std::string name_of(ServedEvent event) {
  return std::string(kEventNames.at(static_cast<std::size_t>(event)));
}

std::string name_of(TaskState state) {
  return std::string(kStateNames.at(static_cast<std::size_t>(state)));
}

std::string name_of(Verdict verdict) {
  return std::string(kVerdictNames.at(static_cast<std::size_t>(verdict)));
}

std::optional<ServedEvent> find_served_event(std::string_view name) {
  return find_by_name<ServedEvent>(kEventNames, name);
}

StopLevel stop_level_after(int signals) {
  return static_cast<StopLevel>(std::clamp(signals, 0, static_cast<int>(StopLevel::force)));
}

expr::Value encode(ServedEvent event) {
  return name_of(event);
}

expr::Value encode(Verdict verdict) {
  return name_of(verdict);
}

expr::Value encode(StopLevel level) {
  return static_cast<int>(level);
}

void decode(const expr::Value& from, ServedEvent& into) {
  decode_name(kEventNames, "event", from, into);
}

void decode(const expr::Value& from, Verdict& into) {
  decode_name(kVerdictNames, "verdict", from, into);
}

void decode(const expr::Value& from, StopLevel& into) {
  into = stop_level_after(protocol::decoded<int>(from));
}

}  // namespace heddle::server
