#include "run/check_files.h"

#include <unistd.h>

#include "base/error.h"
#include "base/files.h"
#include "config/machine_settings.h"
#include "lint/checker.h"
#include "report/check_report.h"
#include "report/folding.h"
#include "run/exit_code.h"
#include "run/flag_values.h"
#include "sources/repository.h"

namespace heddle::run {

int check_files(const CheckRequest& request, lint::BuiltinInputs builtin_inputs,
                std::string_view version) {
  const auto formats = words("text json sarif github");
  if (!has(formats, request.format))
    throw InvalidInput(
        cat("--format ", quote(request.format), ": ", suggest(request.format, formats)));
  enter_directory(request.directory);
  const auto here = current_directory();
  const auto root = sources::find_project_root(here);

  Strings paths;
  for (const auto& path : request.paths) paths.push_back(resolve_path(here, path));
  auto targets = lint::find_targets(paths.empty() ? Strings{root} : paths, root);
  if (paths.empty() || !request.config_file.empty()) {
    for (const auto& file : config::machine_settings_files(request.config_file)) {
      targets.push_back({lint::Target::Kind::machine_settings, resolve_path(here, file), root});
    }
  }
  const report::CheckReport result{
      lint::check(targets, {root, parse_local_repositories(request.local_repositories),
                            std::move(builtin_inputs)}),
      targets.size()};

  if (request.format == "text")
    report::print_folded(result.text(report::Palette::for_descriptor(STDOUT_FILENO)));
  if (request.format == "json") report::print(result.json());
  if (request.format == "sarif") report::print(result.sarif(version));
  if (request.format == "github") report::print(result.github());
  if (has_errors(result.diagnostics)) return kExitInvalid;
  return request.strict && !result.diagnostics.empty() ? kExitFailure : kExitSuccess;
}

}  // namespace heddle::run
