#include "cli/commands/commands.h"
#include "cli/options/options.h"
#include "config/machine_settings.h"
#include "config/repository_settings.h"
#include "output/terminal/terminal.h"
#include "run/setup/exit_code.h"
#include "workflow/expr/json.h"
#include "workflow/model/json_schema.h"

namespace heddle::cli {

int schema_command(Strings arguments) {
  Options options("schema", "Prints the JSON Schema of a settings file, for editors.",
                  {"repository > heddle.schema.json"});
  const auto kind = options.parse_choice(
      std::move(arguments), "KIND", "machine for config.yml, or repository for .github/heddle.yml",
      words("machine repository"));
  const auto schema = kind == "machine" ? config::machine_schema() : config::repository_schema();
  output::print(
      expr::to_pretty_json(workflow::to_json_schema(schema, cat("heddle's ", kind, " settings"))) +
      '\n');
  return run::kExitSuccess;
}

}  // namespace heddle::cli
