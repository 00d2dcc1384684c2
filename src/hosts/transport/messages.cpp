#include "hosts/transport/messages.h"

#include <algorithm>
#include <array>

#include "protocol/codec.h"

namespace heddle::hosts {
namespace {

/// The names of an enumeration's four values, in their order.
using ValueNames = std::array<std::string_view, 4>;

constexpr ValueNames kPurposeNames = {"job", "watch", "checkup", "cleanup"};
constexpr ValueNames kCauseNames = {"unreached", "failed", "interrupted", "timed-out"};

template <typename Enum>
Enum value_named(const ValueNames& names, const std::string& name) {
  const auto* found = std::ranges::find(names, std::string_view(name));
  if (found == names.end()) throw Error(cat("unknown value ", quote(name)));
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

void send_note(protocol::Channel& channel, const Note& note) {
  channel.send(protocol::FrameType::note, protocol::pack(note));
  channel.flush();
}

expr::Value encode(AgentRequest::Purpose purpose) {
  return kPurposeNames.at(static_cast<std::size_t>(purpose));
}

void decode(const expr::Value& from, AgentRequest::Purpose& into) {
  into = value_named<AgentRequest::Purpose>(kPurposeNames, from.string());
}

expr::Value encode(Lost::Cause cause) {
  return kCauseNames.at(static_cast<std::size_t>(cause));
}

void decode(const expr::Value& from, Lost::Cause& into) {
  into = value_named<Lost::Cause>(kCauseNames, from.string());
}

}  // namespace heddle::hosts
