#include <algorithm>

#include "base/files.h"
#include "blobs/artifact_content.h"
#include "builtins/name_pattern.h"
#include "builtins/storage_actions.h"
#include "builtins/storage_step.h"

namespace heddle::builtins {
namespace {

using blobs::Artifact;
using Artifacts = std::vector<Artifact>;

/// v5 changed where a lone artifact lands, so the commits of v4 that workflows often pin are known:
/// 4.1.7, 4.1.8, 4.1.9, 4.2.1 and 4.3.0.
constexpr std::string_view kCommitsOfV4 =
    "65a9edc5881444af0b9093a5e628f2fe47ea3b2e fa0a91b85d4f404e444e00e005971372dc801d16 "
    "cc203385981b70ca67e1cc392babf9cc229d5806 95815c38cf2ff2164869cbab79da8d1f422bc89e "
    "d3f86a106a0bac45b974a628896c90dbdf5c8093";

void require_this_run(const Invocation& step) {
  const auto this_run = step.github["run_id"].to_string();
  const auto& this_repository = step.github["repository"].string();
  const auto run = step.input("run-id", this_run);
  const auto repository = step.input("repository", this_repository);
  if (run == this_run && equals_ignoring_case(repository, this_repository)) return;
  // Its value may be empty here, where on GitHub it would not be.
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
  const auto path = step.input("path", is_older_than(step, 2) ? step.input("name") : "");
  return resolve_path(step.workspace(),
                      path.starts_with('~') ? glob_of(step, {}).home + path.substr(1) : path);
}

}  // namespace

StringMap download_artifact(const Invocation& step) {
  require_this_run(step);
  const auto on_mismatch = chosen_input(step, "digest-mismatch", "ignore info warn error", "error");
  const auto folder = target_folder(step);
  const auto artifacts = select(step);
  const bool before_v5 = is_older_than(step, 5) || among(step.version, kCommitsOfV4);
  const bool flat = !step.input("name").empty() || step.flag("merge-multiple") ||
                    (artifacts.size() == 1 && !before_v5);
  for (const auto& artifact : artifacts) {
    const blobs::ArtifactContent content(artifact, step.job.store().open_artifact(artifact.id),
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

}  // namespace heddle::builtins
