#include "hosts/rented/instance.h"

#include <poll.h>

#include <algorithm>

#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/files.h"
#include "support/os/process_tree.h"
#include "workflow/expr/json.h"

namespace heddle::hosts {
namespace {

constexpr std::string_view kNamePrefix = "heddle-";
constexpr std::size_t kNameDigits = 12;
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

std::string new_instance_name() {
  return cat(kNamePrefix, random_token().substr(0, kNameDigits));
}

Strings instance_names_in(std::string_view text) {
  Strings names;
  for (auto at = text.find(kNamePrefix); at != std::string_view::npos;
       at = text.find(kNamePrefix, at + 1)) {
    const auto rest = text.substr(at + kNamePrefix.size());
    if (std::min(rest.find_first_not_of("0123456789abcdef"), rest.size()) == kNameDigits)
      names.emplace_back(text.substr(at, kNamePrefix.size() + kNameDigits));
  }
  return names;
}

// Tools that the command calls may print before the object.
std::optional<InstanceAddress> InstanceAddress::parse(std::string_view output) {
  expr::Value given;
  const auto text = cat('\n', trim(output));
  for (auto at = text.find("\n{"); at != std::string::npos && !given.is_object();
       at = text.find("\n{", at + 1)) {
    try {
      given = expr::parse_json(std::string_view(text).substr(at), expr::JsonDialect::standard);
    } catch (const Error&) {
      given = {};
    }
  }
  InstanceAddress address{{"", given["ssh"].string()},
                          given["host"].string(),
                          given["id"].string(),
                          given["region"].string()};
  const auto& arguments = given["ssh-args"];
  for (const auto& each : arguments.array()) address.access.ssh_args.push_back(each.to_string());
  if (address.access.ssh.empty() == address.host.empty() || address.access.ssh.starts_with('-') ||
      !(arguments.is_array() || arguments.is_null()))
    return std::nullopt;
  return address;
}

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
  // A `start` command that is still running could create the instance after `stop` has run.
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
