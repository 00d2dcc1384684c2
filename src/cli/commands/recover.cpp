#include "run/recovery/recover.h"

#include "cli/commands/commands.h"
#include "cli/options/shared_flags.h"

namespace heddle::cli {

int recover_command(Strings arguments) {
  Options options(
      "recover",
      "Stops the instances, Slurm jobs, containers and processes of runs that died. Every "
      "run also does that. Exits with 1 if something is left.",
      {"", "--forget heddle-3fa9c1d2e4b5"});
  Strings forget;
  bool quiet = false;
  std::string config_file;
  options.values("--forget", "NAME", forget, "Drop the record of something that you have seen to");
  options.flag("-q,--quiet", quiet, "Say nothing if there is nothing to do");
  add_config_flag(options, config_file);
  options.parse(std::move(arguments));
  return run::recover(config_file, forget, quiet);
}

}  // namespace heddle::cli
