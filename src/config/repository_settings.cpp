#include "config/repository_settings.h"

#include "support/base/error.h"
#include "support/os/files.h"
#include "workflow/model/yaml.h"

namespace heddle::config {

workflow::Schema repository_schema() {
  using namespace workflow::schema;
  const auto names = one_or_list_of(word());
  const auto job =
      object({{"skip-steps", names},
              {"gpu-steps", names},
              {"results", names},
              {"fail-on", one_or_list_of(choice("sanitizer regression test missing new"))}});
  return either(null(), object({{"jobs", either(null(), map_of(either(null(), job)))},
                                {"check", object({{"ignore", names}})}}));
}

RepositorySettings::RepositorySettings(const workflow::Reporter& file)
    : source_(file.source()), root_(workflow::parse_yaml(file)) {
  if (!root_) return;
  validate(root_, repository_schema(), "the settings", file);
  for (const auto& job : root_["jobs"].entries) {
    for (const auto* pattern : job.value["results"].one_or_many()) {
      const auto text = pattern->text();
      if (!text.starts_with('/') && !text.starts_with('~') && !has(split(text, '/'), ".."))
        continue;
      file.error(pattern->position, "schema", cat(quote(text), " leads outside the workspace"),
                 "use a relative path without \"..\"");
    }
  }
}

RepositorySettings RepositorySettings::load(const std::string& root,
                                            workflow::Diagnostics& diagnostics) {
  Strings names = {".github/heddle.yml", ".github/heddle.yaml"};
  // A dangling symlink is an error: ignoring it would silently turn off the `fail-on` gates.
  std::erase_if(names, [&](const std::string& name) {
    const auto path = resolve_path(root, name);
    return !exists(path) && !is_symlink(path);
  });
  if (names.empty()) return {};
  if (names.size() > 1)
    throw InvalidInput(cat("both ", join(names, " and "), " exist; keep the settings in one"));
  return RepositorySettings(
      {workflow::read_source(resolve_path(root, names[0]), names[0]), diagnostics});
}

Strings RepositorySettings::of_job(std::string_view setting, std::string_view workflow_file,
                                   std::string_view job_id) const {
  Strings values;
  for (const auto& job : root_["jobs"].entries) {
    if (!names_job(job.key, workflow_file, job_id)) continue;
    for (auto& value : job.value[setting].texts()) values.push_back(std::move(value));
  }
  return values;
}

bool names_job(std::string_view key, std::string_view workflow_file, std::string_view job_id) {
  const auto colon = key.rfind(':');
  if (!equals_ignoring_case(key.substr(colon + 1), job_id)) return false;
  const auto file = without_prefix(key.substr(0, colon), "./");
  return colon == std::string_view::npos || file == workflow_file ||
         file == file_name(workflow_file);
}

}  // namespace heddle::config
