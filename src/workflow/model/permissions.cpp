#include "workflow/model/permissions.h"

#include <array>

namespace heddle::workflow {
namespace {

constexpr std::string_view kAny = "none read write";

constexpr auto kScopes = std::to_array<PermissionScope>({
    {"actions", kAny},
    {"artifact-metadata", kAny},
    {"attestations", kAny},
    {"checks", kAny},
    {"code-quality", kAny},
    {"contents", kAny},
    {"copilot-requests", "none write"},
    {"deployments", kAny},
    {"discussions", kAny},
    {"drives", kAny},
    {"id-token", "none write"},
    {"issues", kAny},
    {"models", "none read"},
    {"packages", kAny},
    {"pages", kAny},
    {"pull-requests", kAny},
    {"repository-projects", kAny},
    {"security-events", kAny},
    {"statuses", kAny},
    {"vulnerability-alerts", "none read"},
});

std::string level_of(const Node& permissions, const PermissionScope& scope) {
  if (permissions.text() == "write-all") return words(scope.levels).back();
  if (permissions.text() == "read-all") return contains(scope.levels, "read") ? "read" : "none";
  return permissions[scope.name] ? permissions[scope.name].text() : "none";
}

}  // namespace

std::span<const PermissionScope> permission_scopes() {
  return kScopes;
}

std::string excess_permissions(const Node& requested, const Node& allowed) {
  Strings excess;
  for (const auto& scope : kScopes) {
    const auto wanted = level_of(requested, scope);
    const auto granted = level_of(allowed, scope);
    if (kAny.find(wanted) > kAny.find(granted))
      excess.push_back(cat(scope.name, ": ", wanted, " (allowed: ", granted, ')'));
  }
  return join(excess);
}

}  // namespace heddle::workflow
