#include "config/machine_settings.h"

#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "workflow/schema.h"
#include "workflow/yaml.h"

namespace heddle::config {
namespace {

using namespace workflow::schema;
using workflow::Presence;

workflow::Schema settings_schema() {
  constexpr auto kRequired = Presence::required;
  constexpr auto kReserved = Presence::reserved;
  const auto names = one_or_list_of(word());
  const auto secret = object_in_forms({{{"file", word(), kRequired}},
                                       {{"env", word(), kRequired}},
                                       {{"command", word(), kRequired}}});
  const auto gpu = object({{"id", word(), kRequired},
                           {"vendor", word()},
                           {"model", word()},
                           {"arch", word()},
                           {"memory", word()}});
  const auto host = object(
      {{"slots", number()},
       {"work-dir", word()},
       {"labels", names},
       {"isolation", choice("none sandbox")},
       {"mounts", names, kReserved},
       {"gpus", list_of(gpu), kReserved},
       {"health-check", word(), kReserved},
       {"ssh", word(), kReserved},
       {"ssh-args", names, kReserved},
       {"slurm", either(null(), object({{"partition", word()}, {"gres", word()}, {"args", names}})),
        kReserved}});
  const auto provider = object({{"start", word(), kRequired},
                                {"stop", word(), kRequired},
                                {"ttl", word()},
                                {"labels", names}});
  const auto repository = object({{"url", word()},
                                  {"webhook-secret", secret},
                                  {"token", secret},
                                  {"workflows", names},
                                  {"jobs", names}});
  return either(
      null(),
      object({{"hosts", either(null(), map_of(either(null(), host)))},
              {"secrets", either(null(), map_of(secret))},
              {"providers", map_of(provider), kReserved},
              {"labels",
               map_of(object(
                   {{"gpus", number()}, {"vendor", word()}, {"model", word()}, {"arch", word()}})),
               kReserved},
              {"images", map_of(word()), kReserved},
              {"serve", object({{"repositories", map_of(repository)}, {"github-api", word()}}),
               kReserved}}));
}

/// Relative to the settings file, or to the home folder after `~/`.
std::string setting_path(const std::string& text, const workflow::SourceFile& file) {
  if (text.starts_with("~/")) return resolve_path(get_variable("HOME"), text.substr(2));
  return resolve_path(parent_path(resolve_path(current_directory(), file.name)), text);
}

}  // namespace

std::string SecretSource::resolve() const {
  const auto fail = [&](std::string_view why) {
    throw InvalidInput(cat(origin, ": cannot get this secret: ", why));
  };
  std::string value;
  try {
    if (kind == "env") {
      if (!inherited_environment().contains(argument))
        throw Error(cat("the variable ", argument, " is not set"));
      return get_variable(argument.c_str());
    }
    if (kind == "file") {
      value = read_text_file(argument, kMebibyte);
    } else {
      const auto result = capture({"", {"sh", "-c", argument}, inherited_environment(), ""});
      if (result.exit_code != 0)
        throw Error(cat("its command ended with exit code ", result.exit_code));
      value = result.out;
    }
  } catch (const Error& error) {
    fail(error.what());
  }
  while (value.ends_with('\n')) value.pop_back();
  return value;
}

void MachineSettings::read(const workflow::Reporter& file) {
  const auto root = workflow::parse_yaml(file);
  if (!root) return;
  validate(root, settings_schema(), "the settings", file);

  const auto& local = root["hosts"]["local"];
  if (const auto& given = local["slots"]; given.scalar.is_number()) {
    const double count = given.scalar.to_number();
    if (count >= 1 && count <= 1e6 && std::trunc(count) == count) {
      slots = static_cast<std::size_t>(count);
    } else {
      file.error(given.position, "schema",
                 cat("\"slots\" must be a whole number from 1 up, not ", given.text()));
    }
  }
  if (local["work-dir"]) work_dir = setting_path(local["work-dir"].text(), *file.source());
  if (local["labels"]) labels = local["labels"].texts();
  if (local["isolation"].text() == "sandbox") {
    file.error(local["isolation"].position, "unsupported", "the sandbox is not supported yet",
               "jobs can run only with \"isolation: none\"");
  }
  for (const auto& [name, position, source] : root["secrets"].entries) {
    for (const auto& [kind, where, argument] : source.entries) {
      secrets[name] = {
          kind, kind == "file" ? setting_path(argument.text(), *file.source()) : argument.text(),
          locate(file.source()->name, position)};
    }
  }
}

Strings machine_settings_files(const std::string& given) {
  Strings files = {"/etc/heddle/config.yml"};
  if (given.empty()) files.push_back(config_directory() + "/config.yml");
  std::erase_if(files, [](const std::string& path) { return !exists(path); });
  if (!given.empty()) files.push_back(given);
  return files;
}

MachineSettings load_machine_settings(const std::string& given,
                                      workflow::Diagnostics& diagnostics) {
  MachineSettings settings;
  for (const auto& path : machine_settings_files(given))
    settings.read({workflow::read_source(path, path), diagnostics});
  return settings;
}

}  // namespace heddle::config
