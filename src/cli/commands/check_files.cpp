#include "cli/commands/check_files.h"

#include <unistd.h>

#include "config/machine_settings.h"
#include "output/terminal/check_report.h"
#include "output/terminal/folding.h"
#include "run/setup/exit_code.h"
#include "run/setup/flag_values.h"
#include "run/sources/repository.h"
#include "support/base/error.h"
#include "support/os/files.h"
#include "workflow/lint/checker.h"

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
  const output::CheckReport result{
      lint::check(targets, {root, parse_local_repositories(request.local_repositories),
                            std::move(builtin_inputs)}),
      targets.size()};

  if (request.format == "text")
    output::print_folded(result.text(output::Palette::for_descriptor(STDOUT_FILENO)));
  if (request.format == "json") output::print(result.json());
  if (request.format == "sarif") output::print(result.sarif(version));
  if (request.format == "github") output::print(result.github());
  if (has_errors(result.diagnostics)) return kExitInvalid;
  return request.strict && !result.diagnostics.empty() ? kExitFailure : kExitSuccess;
}

}  // namespace heddle::run
