#include "protocol/isolation_spec.h"

#include <algorithm>

#include "protocol/codec.h"

namespace heddle::protocol {
namespace {

/// `names` lists the enumerators from the second on. The first has the empty name.
template <typename Kind>
std::string name_in(std::string_view names, Kind kind) {
  return split(cat(' ', names), ' ').at(static_cast<std::size_t>(kind));
}

template <typename Kind>
Kind kind_in(std::string_view names, std::string_view name) {
  const auto all = split(cat(' ', names), ' ');
  const auto found = std::ranges::find(all, name);
  if (found == all.end()) throw InvalidInput(cat(quote(name), ": ", suggest(name, words(names))));
  return static_cast<Kind>(found - all.begin());
}

}  // namespace

std::string name_of(IsolationKind kind) {
  return name_in(kIsolationNames, kind);
}

std::string name_of(EngineKind kind) {
  return name_in(kEngineNames, kind);
}

IsolationKind parse_isolation_kind(std::string_view name) {
  return kind_in<IsolationKind>(kIsolationNames, name);
}

EngineKind parse_engine_kind(std::string_view name) {
  return kind_in<EngineKind>(kEngineNames, name);
}

expr::Value encode(IsolationKind kind) {
  return name_of(kind);
}

expr::Value encode(EngineKind kind) {
  return name_of(kind);
}

void decode(const expr::Value& from, IsolationKind& into) {
  into = parse_isolation_kind(decoded<std::string>(from));
}

void decode(const expr::Value& from, EngineKind& into) {
  into = parse_engine_kind(decoded<std::string>(from));
}

}  // namespace heddle::protocol
