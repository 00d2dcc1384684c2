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

constexpr std::string_view kShelfPrefix = "artifacts";

}  // namespace

std::string Download::key() const {
  return cat(artifact.id, without_prefix(shelf, kShelfPrefix));
}

std::vector<Download> downloads_of(const std::string& run_folder) {
  std::vector<Download> all;
  for (const auto& name : list_directory(run_folder)) {
    if (!name.starts_with(kShelfPrefix)) continue;
    for (auto& artifact : blobs::Artifacts(cat(run_folder, '/', name)).list_masked())
      all.push_back({std::move(artifact), name});
  }
  return all;
}

// The type that the job has given is never passed on, since a browser would run its HTML.
net::Answer download_artifact(const Request& request) {
  const auto folder = request.run_folder();
  const auto key = lookup(request.named, "artifact");
  for (const auto& each : downloads_of(folder)) {
    if (each.key() != key) continue;
    auto name = publish::valid_text(each.artifact.name);
    if (each.artifact.mime_type == blobs::kZipType && !name.ends_with(".zip")) name += ".zip";
    return {.headers = {{"Content-Type", "application/octet-stream"},
                        {"Content-Disposition",
                         "attachment; filename*=UTF-8''" + url_encoded(name, "-._")}},
            .file = std::make_shared<Fd>(
                blobs::Artifacts(cat(folder, '/', each.shelf)).open(each.artifact.id))};
  }
  throw serve::NotFound(cat("run ", request.number("run"), " has no artifact ", quote(key)));
}

net::Answer artifacts_json(const Request& request) {
  const auto page = serve::page_of_run(request.repository().name, request.number("run"));
  expr::Array list;
  for (const auto& each : downloads_of(request.run_folder()))
    list.push_back(
        protocol::encode(each.artifact, {{"download", cat(page, "/artifacts/", each.key())}}));
  return json_answer(list);
}

}  // namespace heddle::dashboard
