#include "hosts/remote/withheld_secrets.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "protocol/codec.h"
#include "protocol/messages.h"

namespace heddle::hosts {
namespace {

/// Masks every text of a record, but for heddle's own words, on which gates depend.
struct RecordMasker {
  const protocol::Secrets& secrets;
  protocol::NameNumbers& names;

  template <typename Member>
  void operator()(std::string_view name, Member& member) const {
    if constexpr (std::is_same_v<Member, std::string>) {
      if (!among(name, "level choice id workspace gpu model arch family tool kind status unit"))
        member = secrets.mask(member);
    } else if constexpr (std::is_same_v<Member, StringMap>) {
      std::erase_if(member, [&](const auto& each) { return secrets.occur_in(each.second); });
    } else if constexpr (requires { requires protocol::Described<typename Member::value_type>; }) {
      for (auto& item : member) mask(item);
    }
  }

  template <typename Record>
  void mask(Record& record) const {
    const auto before = record;
    Record::fields(record, *this);
    if constexpr (std::is_same_v<Record, protocol::Finding>) {
      if (record.family == protocol::kInput) record.details = before.details;
    } else if constexpr (requires { record.name; }) {
      if (record.name != before.name) record.name = names.numbered(record.name, before.name);
    }
  }
};

}  // namespace

WithheldSecrets::WithheldSecrets(protocol::JobSpec& spec) {
  auto masks = std::exchange(spec.masks, {});
  const auto sent = masks.empty() ? "" : protocol::serialize(spec);
  for (auto& value : masks) {
    if (contains(sent, expr::escape_json(value))) {
      spec.masks.push_back(std::move(value));
    } else {
      secrets_.add(value);
    }
  }
}

std::string WithheldSecrets::mask_log(std::string_view bytes) {
  // The host has gathered its lines already, so none waits here for the stream to go quiet.
  std::string masked(masker_.feed(bytes));
  masked += masker_.pause();
  bytes_received_ += bytes.size();
  bytes_passed_on_ += masked.size();
  return masked;
}

std::string WithheldSecrets::finish_log() {
  std::string rest(masker_.finish());
  bytes_passed_on_ += rest.size();
  return rest;
}

Strings WithheldSecrets::mask(protocol::JobEvent& event) {
  std::visit(
      [&]<typename Event>(Event& each) { Event::fields(each, RecordMasker{secrets_, names_}); },
      event);
  if (auto* step = std::get_if<protocol::StepFinished>(&event);
      step != nullptr && step->failed_at != 0) {
    // It counts the host's bytes, of which masking has changed the number.
    const auto after = bytes_received_ - std::min(step->failed_at, bytes_received_);
    step->failed_at = bytes_passed_on_ - std::min(after, bytes_passed_on_);
  }
  Strings dropped;
  if (auto* result = std::get_if<protocol::JobFinished>(&event)) {
    expr::Object outputs;
    for (const auto& [name, value] : result->outputs.object()) {
      if (secrets_.occur_in(value.string())) {
        dropped.push_back(name);
      } else {
        outputs.set(name, value);
      }
    }
    result->outputs = std::move(outputs);
  }
  return dropped;
}

}  // namespace heddle::hosts
