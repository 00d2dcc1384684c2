#include "hosts/rented/instance.h"

#include <poll.h>

#include <algorithm>

#include "support/base/error.h"
#include "support/os/files.h"
#include "support/os/process_tree.h"

namespace heddle::hosts {
namespace {

constexpr const char* kStartMark = "HEDDLE_START";
constexpr std::string_view kStarted = "started";
constexpr double kStopSeconds = 5 * 60;

StringMap variables_for(const Instance& instance, const StringMap& inputs, StringMap variables) {
  for (const auto& [name, value] : inputs)
    variables["HEDDLE_INPUT_" + ascii_upper(replace_all(name, "-", "_"))] = value;
  variables["HEDDLE_INSTANCE"] = instance.name;
  variables["HEDDLE_PROFILE"] = instance.profile;
  variables["HEDDLE_TTL_SECONDS"] =
      cat(static_cast<std::size_t>(std::max(instance.provider.ttl, 1.0)));
  return variables;
}

}  // namespace

std::string Instance::describe() const {
  return printable(cat(name, " (", provider.name, profile.empty() ? "" : ", ", profile, ')'));
}

InstanceAddress Instance::start(const ledger::Entry& entry, const ProviderCall& call,
                                const StringMap& all_inputs, const ProgressCallback& report) const {
  const auto output = call.run("start", provider.start,
                               variables_for(*this, all_inputs, {{kStartMark, token}}), report);
  ledger::add_note(parent_path(entry.path()), name, kStarted);
  auto address = InstanceAddress::parse(output);
  if (!address) {
    throw Error(
        cat("the provider's start command printed ", quote(trim(call.masked(output))),
            R"(; it must end with {"ssh": DESTINATION, "ssh-args": [...]} or {"host": NAME})"));
  }
  address->access.name = name;
  return *address;
}

std::string Instance::stop(ledger::Entry& entry, int tries, const ProgressCallback& report) const {
  const bool started = has(entry.read().notes, kStarted);
  // A start that went on could make the instance after it has been stopped.
  if (!started && !token.empty()) end_lease_processes(kStartMark, token);
  for (int tried = 1, pause_ms = 500;; ++tried, pause_ms *= 2) {
    try {
      ProviderCall(provider, now() + kStopSeconds, {})
          .run("stop", provider.stop,
               variables_for(*this, inputs, {{"HEDDLE_STARTED", started ? "true" : "false"}}),
               report);
      entry.settle();
      return {};
    } catch (const Error& error) {
      if (tried >= tries) return error.what();
      report(cat(error.what(), "; trying again"));
    }
    ::poll(nullptr, 0, pause_ms);
  }
}

}  // namespace heddle::hosts
