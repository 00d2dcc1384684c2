#include <algorithm>

#include "job/actions/artifact/action_release.h"
#include "job/actions/artifact/artifact_actions.h"
#include "job/actions/artifact/name_pattern.h"
#include "job/actions/common/storage_step.h"
#include "storage/artifact_content.h"
#include "support/os/files.h"

namespace heddle::actions {
namespace {

using storage::Artifact;
using Artifacts = std::vector<Artifact>;

bool is_before_version(const Invocation& step, unsigned major) {
  return ActionRelease::of_download_artifact(step.version).major_version < major;
}

void require_this_run(const Invocation& step) {
  const auto this_run = step.github["run_id"].to_string();
  const auto& this_repository = step.github["repository"].string();
  const auto run = step.input("run-id", this_run);
  const auto repository = step.input("repository", this_repository);
  if (run == this_run && equals_ignoring_case(repository, this_repository)) return;
  // Test whether the input is given, not its value: the token may be empty here, where on GitHub it
  // would not be.
  if (!step.inputs.contains("github-token")) {
    step.job.warn("without \"github-token\", \"run-id\" and \"repository\" have no effect");
    return;
  }
  throw Error(cat("heddle has the artifacts of this run only, not those of run ", printable(run),
                  " of ", printable(repository),
                  "; put the files in place yourself, and leave this step out with --skip-step"));
}

std::string what_there_is(std::string_view wanted, const Artifacts& all) {
  Strings names;
  for (const auto& artifact : all) names.push_back(artifact.name);
  return all.empty() ? "no job has uploaded one yet" : printable(suggest(wanted, names, "it has"));
}

Artifacts with_ids(const Invocation& step, const Artifacts& all, const Strings& ids) {
  Artifacts found;
  Strings missing;
  for (const auto& id : ids) {
    if (!all_digits(id)) throw Error(cat("\"artifact-ids\" has ", quote(id), ", which is no id"));
    const auto match =
        std::ranges::find(all, id, [](const Artifact& artifact) { return cat(artifact.id); });
    match == all.end() ? missing.push_back(id) : found.push_back(*match);
  }
  const auto message = cat("this run has no artifact with the id ", join(missing, " or "));
  if (found.empty()) throw Error(message);
  if (!missing.empty()) step.job.warn(message);
  return found;
}

Artifacts select(const Invocation& step) {
  const auto all = step.job.store().artifacts();
  const auto name = step.input("name");
  if (const auto ids = words(step.input("artifact-ids"), ","); !ids.empty()) {
    if (!name.empty()) throw Error("give \"name\" or \"artifact-ids\", not both");
    return with_ids(step, all, ids);
  }
  if (!name.empty()) {
    const auto match = std::ranges::find(all, name, &Artifact::name);
    if (match != all.end()) return {*match};
    throw Error(
        cat("this run has no artifact named ", quote(name), "; ", what_there_is(name, all)));
  }
  const auto pattern = step.input("pattern");
  auto found = all;
  if (!pattern.empty())
    std::erase_if(found, [&](const Artifact& each) { return !name_matches(each.name, pattern); });
  if (found.empty())
    step.job.log(cat("This run has no artifact to download; ", what_there_is(pattern, all), '.'));
  return found;
}

std::string target_folder(const Invocation& step) {
  const auto path = step.input("path", is_before_version(step, 2) ? step.input("name") : "");
  return resolve_path(step.workspace(),
                      path.starts_with('~') ? glob_of(step, {}).home + path.substr(1) : path);
}

StringMap download_artifact(const Invocation& step) {
  require_this_run(step);
  const auto on_mismatch = chosen_input(step, "digest-mismatch", "ignore info warn error", "error");
  const auto folder = target_folder(step);
  const auto artifacts = select(step);
  const bool flat = !step.input("name").empty() || step.flag("merge-multiple") ||
                    (artifacts.size() == 1 && !is_before_version(step, 5));
  for (const auto& artifact : artifacts) {
    const storage::ArtifactContent content(artifact, step.job.store().open_artifact(artifact.id),
                                           pulse_of(step), !step.flag("skip-decompress"));
    if (on_mismatch != "ignore" && !content.matches_digest()) {
      const auto message =
          cat("the artifact ", quote(artifact.name), " is damaged: it does not match its digest");
      if (on_mismatch == "error") throw Error(message);
      on_mismatch == "warn" ? step.job.warn(message) : step.job.log(message);
    }
    std::size_t total = 0;
    for (const auto& entry : content.entries()) total += entry.size;
    Meter meter(step, "unpacking", total);
    const auto files = content.unpack(
        folder, {.own_folder = !flat, .watcher = [&](auto bytes) { meter.add(bytes.size()); }});
    const auto place = flat ? folder : resolve_path(folder, artifact.name);
    step.job.log(cat("Downloaded the artifact ", printable(artifact.name), " (",
                     count_of(files, "file"), ") to ",
                     place == step.workspace() ? "the workspace"
                                               : printable(relative_path(place, step.workspace())),
                     '.'));
  }
  return {{"download-path", folder}};
}

}  // namespace

const Builtin& download_artifact_action() {
  static constexpr Builtin kAction = {
      "name artifact-ids path pattern merge-multiple github-token repository run-id "
      "skip-decompress digest-mismatch",
      download_artifact};
  return kAction;
}

}  // namespace heddle::actions
