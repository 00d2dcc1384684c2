#include "config/machine_settings.h"

#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "config/gpu_settings.h"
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
                           {"memory", word()},
                           {"device", word()}});
  const auto host = object(
      {{"slots", number()},
       {"work-dir", word()},
       {"labels", names},
       {"isolation", choice("none sandbox container")},
       {"engine", choice("podman docker")},
       {"runner-base", word()},
       {"max-work-size", word()},
       {"mounts", names},
       {"gpus", list_of(gpu)},
       {"health-check", word()},
       {"min-free-memory", word()},
       {"min-free-disk", word()},
       {"max-cache-size", word()},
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
                   {{"gpus", number()}, {"vendor", word()}, {"model", word()}, {"arch", word()}}))},
              {"images", map_of(word())},
              {"disabled-builtins", names},
              {"serve", object({{"repositories", map_of(repository)}, {"github-api", word()}}),
               kReserved}}));
}

/// Relative to the settings file, or to the home folder after `~/`.
std::string setting_path(const std::string& text, const workflow::SourceFile& file) {
  return resolve_typed_path(parent_path(resolve_path(current_directory(), file.name)), text);
}

std::vector<protocol::Mount> read_mounts(const workflow::Node& list,
                                         const workflow::Reporter& file) {
  std::vector<protocol::Mount> mounts;
  for (const auto* entry : list.one_or_many()) {
    auto mount = parse_mount(entry->text(), setting_path(".", *file.source()));
    if (exists(mount.path)) {
      mounts.push_back(std::move(mount));
    } else {
      file.warning(entry->position, "schema",
                   cat("there is no ", quote(mount.path), ", so jobs do not get it"));
    }
  }
  return mounts;
}

/// The file that the setting names, or else the setting as a line for the shell.
std::string health_check_of(const std::string& text, const workflow::SourceFile& file) {
  auto path = setting_path(text, file);
  const bool is_path = contains(text, "/") &&
                       (is_file(path) || text.find_first_of(" \t\n;|&$<>") == std::string::npos);
  return is_path ? path : text;
}

std::string fault_of_health_check(const std::string& check) {
  const auto program = is_file(check) ? check : check.substr(0, check.find(' '));
  if (program.starts_with('/') && (!is_file(program) || ::access(program.c_str(), X_OK) != 0)) {
    return cat("the health check ", quote(program), " is no program; ",
               exists(program) ? "make it executable with chmod +x" : "correct its path");
  }
  if (is_identifier(program) &&
      !among(program, "case cd command eval exec exit export for if set while") &&
      find_program(program, get_variable("PATH")).empty())
    return cat("the health check's program ", quote(program),
               " is not on PATH; give its full path");
  return {};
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

const std::string& MachineSettings::usable_health_check() const {
  if (const auto fault = fault_of_health_check(health_check); !fault.empty())
    throw InvalidInput(fault);
  return health_check;
}

void MachineSettings::read(const workflow::Reporter& file) {
  const auto root = workflow::parse_yaml(file);
  if (!root) return;
  validate(root, settings_schema(), "the settings", file);

  const auto& local = root["hosts"]["local"];
  slots = read_count(local, "slots", 1, file).value_or(slots);
  if (local["gpus"]) gpus = read_declared_gpus(local["gpus"], file);
  if (const auto& check = local["health-check"]) {
    health_check = health_check_of(check.text(), *file.source());
    if (auto fault = fault_of_health_check(health_check); !fault.empty())
      file.warning(check.position, "health-check", std::move(fault));
  }
  if (local["min-free-memory"]) min_free_memory = read_size(local, "min-free-memory", file);
  if (local["min-free-disk"]) min_free_disk = read_size(local, "min-free-disk", file);
  cache_limit = read_size(local, "max-cache-size", file).value_or(cache_limit);
  for (const auto& [label, position, meaning] : root["labels"].entries)
    label_meanings[ascii_lower(label)] = read_label_meaning(meaning, file);
  if (local["work-dir"]) work_dir = setting_path(local["work-dir"].text(), *file.source());
  if (local["labels"]) labels = local["labels"].texts();
  if (local["isolation"]) isolation = local["isolation"].text();
  if (local["engine"]) engine = local["engine"].text();
  if (local["runner-base"]) runner_base = local["runner-base"].text();
  work_limit = read_size(local, "max-work-size", file).value_or(work_limit);
  if (local["mounts"]) mounts = read_mounts(local["mounts"], file);
  for (const auto& [pattern, position, image] : root["images"].entries)
    images[pattern] = image.text();
  if (root["disabled-builtins"]) disabled_builtins = root["disabled-builtins"].texts();
  for (const auto& [name, position, source] : root["secrets"].entries) {
    for (const auto& [kind, where, argument] : source.entries) {
      secrets[name] = {
          kind, kind == "file" ? setting_path(argument.text(), *file.source()) : argument.text(),
          locate(file.source()->name, position)};
    }
  }
}

protocol::Mount parse_mount(std::string_view text, std::string_view base) {
  const bool read_only = text.ends_with(":ro");
  if (read_only || text.ends_with(":rw")) text.remove_suffix(3);
  return {resolve_typed_path(base, text), read_only};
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
