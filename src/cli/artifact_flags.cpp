#include "cli/artifact_flags.h"

#include "cli/options.h"
#include "run/exit_code.h"
#include "run/list_artifacts.h"

namespace heddle::cli {

int artifacts(Strings arguments) {
  Options options("heddle artifacts", "Lists the artifacts of a run, or gets their files out.",
                  {"-o out", "12 --json"});
  run::ArtifactRequest request;
  options.positional("RUN", request.run, "The run's number (the repository's latest)");
  const Options::Group group(options, "Options");
  group.value("-o,--output", "DIR", request.output, "Write each artifact to DIR/NAME/");
  group.flag("--json", request.json, "The list as JSON");
  group.value("-C,--directory", "DIR", request.directory, "Work as if started in this folder");
  return options.parse(std::move(arguments)) ? run::list_artifacts(request) : run::kExitSuccess;
}

}  // namespace heddle::cli
