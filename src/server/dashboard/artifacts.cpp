#include "server/dashboard/artifacts.h"

#include "output/export/markup.h"
#include "protocol/codec.h"
#include "server/dashboard/routes.h"
#include "storage/artifact_content.h"
#include "storage/artifacts.h"
#include "support/base/digest.h"
#include "support/os/files.h"

namespace heddle::dashboard {
namespace {

constexpr std::string_view kEntryPrefix = "artifacts";

}  // namespace

std::string Download::key() const {
  return cat(artifact.id, without_prefix(entry_directory, kEntryPrefix));
}

std::vector<Download> downloads_of(const std::string& run_folder) {
  std::vector<Download> all;
  for (const auto& name : list_directory(run_folder)) {
    if (!name.starts_with(kEntryPrefix)) continue;
    for (auto& artifact : storage::Artifacts(cat(run_folder, '/', name)).list_masked())
      all.push_back({std::move(artifact), name});
  }
  return all;
}

// The type that the job has given is never passed on, since a browser would run its HTML.
http::Response download_artifact(const PageRequest& request) {
  const auto folder = request.run_folder();
  const auto key = lookup(request.named, "artifact");
  for (const auto& each : downloads_of(folder)) {
    if (each.key() != key) continue;
    auto name = output::valid_text(each.artifact.name);
    if (each.artifact.mime_type == storage::kZipType && !name.ends_with(".zip")) name += ".zip";
    return {.headers = {{"Content-Type", "application/octet-stream"},
                        {"Content-Disposition",
                         "attachment; filename*=UTF-8''" + url_encoded(name, "-._")}},
            .file = std::make_shared<Fd>(
                storage::Artifacts(cat(folder, '/', each.entry_directory)).open(each.artifact.id))};
  }
  throw server::NotFound(cat("run ", request.number("run"), " has no artifact ", quote(key)));
}

http::Response artifacts_json(const PageRequest& request) {
  const auto page = server::page_of_run(request.repository().name, request.number("run"));
  expr::Array list;
  for (const auto& each : downloads_of(request.run_folder()))
    list.push_back(
        protocol::encode(each.artifact, {{"download", cat(page, "/artifacts/", each.key())}}));
  return json_answer(list);
}

}  // namespace heddle::dashboard
