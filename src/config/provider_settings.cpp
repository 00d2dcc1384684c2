#include "config/provider_settings.h"

#include "config/setting_values.h"

namespace heddle::config {
namespace {

std::string read_step(const workflow::Node& given, std::string_view what,
                      const workflow::Reporter& file) {
  auto command = read_command(given.text(), file);
  if (auto fault = fault_of_command(command, what); !fault.empty())
    file.warning(given.position, "provider", std::move(fault));
  return command;
}

double read_price(const workflow::Node& given, const workflow::Reporter& file) {
  const double price = given.scalar.to_number();
  if (price >= 0 && price < 1e9) return price;
  if (given.scalar.is_number())
    file.error(given.position, "schema", cat(given.text(), " is no price for an hour"));
  return 0;
}

}  // namespace

Provider Provider::read(const workflow::Entry& entry, const workflow::Reporter& file) {
  const auto& given = entry.value;
  Provider provider{entry.key, read_step(given["start"], "the start command", file),
                    read_step(given["stop"], "the stop command", file)};
  for (const auto& [name, position, value] : given["env"].entries) {
    if (value.is_mapping()) {
      provider.secrets.push_back({name, read_secret(value, position, file)});
    } else {
      provider.variables[name] = value.text();
    }
  }
  provider.ttl = read_seconds(given, "ttl", file).value_or(provider.ttl);
  provider.boot_timeout = read_seconds(given, "boot-timeout", file).value_or(provider.boot_timeout);
  provider.max_instances =
      read_count(given, "max-instances", 1, file).value_or(provider.max_instances);
  provider.labels = given["labels"].texts();
  if (const auto kind = given["isolation"].text(); among(kind, protocol::kIsolationNames))
    provider.isolation = protocol::parse_isolation_kind(kind);
  const auto& price = given["price"];
  if (price && !price.is_mapping()) provider.prices[""] = read_price(price, file);
  for (const auto& [profile, position, value] : price.entries)
    provider.prices[ascii_lower(profile)] = read_price(value, file);
  return provider;
}

std::optional<double> Provider::price_of(const std::string& profile) const {
  for (const auto& key : {ascii_lower(profile), std::string()}) {
    if (const auto found = prices.find(key); found != prices.end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace heddle::config
