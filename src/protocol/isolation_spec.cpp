#include "protocol/isolation_spec.h"

#include "protocol/codec.h"

namespace heddle::protocol {

std::string name_of(IsolationKind kind) {
  return encode(kind).string();
}

std::string name_of(EngineKind kind) {
  return encode(kind).string();
}

IsolationKind parse_isolation_kind(std::string_view name) {
  return decoded<IsolationKind>(name);
}

EngineKind parse_engine_kind(std::string_view name) {
  return decoded<EngineKind>(name);
}

}  // namespace heddle::protocol
