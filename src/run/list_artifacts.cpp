#include "run/list_artifacts.h"

#include <algorithm>
#include <set>

#include "base/files.h"
#include "base/unicode.h"
#include "base/units.h"
#include "blobs/artifact_content.h"
#include "blobs/artifacts.h"
#include "protocol/codec.h"
#include "report/terminal.h"
#include "run/exit_code.h"
#include "run/flag_values.h"
#include "sources/repository.h"

namespace heddle::run {
namespace {

using blobs::Artifact;

std::uint64_t find_run(const std::string& runs_folder, const std::string& typed,
                       const std::string& root) {
  std::set<std::uint64_t> runs;
  for (const auto& name : list_directory(runs_folder)) {
    if (const auto number = parse_unsigned(name)) runs.insert(*number);
  }
  if (runs.empty())
    throw InvalidInput(
        cat(root, " has had no run; start one with heddle run, or change folder with -C"));
  const auto latest = *runs.rbegin();
  const auto wanted = typed.empty() ? latest : parse_unsigned(typed).value_or(0);
  if (!runs.contains(wanted))
    throw InvalidInput(cat("there is no run ", quote(typed), "; the latest is ", latest));
  return wanted;
}

/// Returns whether the artifact came out whole.
bool write_out(const blobs::Artifacts& stored, const Artifact& artifact,
               const std::string& folder) {
  try {
    const blobs::ArtifactContent content(artifact, stored.open(artifact.id), [] {});
    if (!content.matches_digest()) {
      throw Error(
          cat("the artifact ", quote(artifact.name), " is damaged: it does not match its digest"));
    }
    content.unpack(folder, {.own_folder = true, .keep_executable = true});
    return true;
  } catch (const Error& error) {
    report::print_error(cat("heddle: ", error.what(), '\n'));
    return false;
  }
}

std::string table_of(const std::vector<Artifact>& artifacts, const std::string& output) {
  constexpr std::size_t kSizeWidth = 10;
  std::size_t width = 0;
  for (const auto& artifact : artifacts)
    width = std::max(width, character_count(printable(artifact.name)));
  std::string table;
  for (const auto& artifact : artifacts) {
    const auto size = format_bytes(artifact.size);
    const auto place = printable(resolve_path(output, artifact.name));
    table += cat("  ", report::padded(printable(artifact.name), width), "  ",
                 output.empty() ? size : cat(report::padded(size, kSizeWidth), place, '/'), '\n');
  }
  return table;
}

}  // namespace

int list_artifacts(const ArtifactRequest& request) {
  enter_directory(request.directory);
  const sources::Repository repository{.root = sources::find_project_root(current_directory())};
  const auto runs_folder = cat(state_directory(), "/runs/", repository.key());
  const auto run = find_run(runs_folder, request.run, repository.root);
  const auto run_folder = cat(runs_folder, '/', run, '/');
  const auto output = resolve_typed_path(current_directory(), request.output);
  std::vector<Artifact> artifacts;
  std::size_t failures = 0;
  // As on GitHub, each workflow of the run has artifacts of its own, so names can repeat.
  for (const auto& name : list_directory(run_folder)) {
    if (!name.starts_with("artifacts")) continue;
    const blobs::Artifacts stored(run_folder + name);
    for (auto artifact : stored.list()) {
      const auto shown =
          std::ranges::find(artifacts, artifact.name, &Artifact::name) == artifacts.end()
              ? artifact.name
              : cat(artifact.name, without_prefix(name, "artifacts"));
      artifact.name = shown;
      if (request.output.empty() || write_out(stored, artifact, output)) {
        artifacts.push_back(std::move(artifact));
      } else {
        ++failures;
      }
    }
  }
  if (request.json) {
    report::print(expr::to_pretty_json(protocol::encode(artifacts)) + '\n');
  } else if (!artifacts.empty()) {
    report::print(cat(request.output.empty() ? "The" : "Wrote these", " artifacts of run ", run,
                      ":\n", table_of(artifacts, request.output)));
  } else if (failures == 0) {
    report::print(cat("Run ", run, " has no artifacts.\n"));
  }
  return failures == 0 ? kExitSuccess : kExitFailure;
}

}  // namespace heddle::run
