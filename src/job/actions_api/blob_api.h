#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "job/actions_api/partial_upload.h"

namespace heddle::actions_api {

/// The part of Azure's blob storage that moves the bytes. Its clients send no token, so each URL
/// has a signature of its own, which allows one thing.
class BlobApi {
 public:
  /// Opens a download, and returns a response whose range is the whole file. May throw `Refusal`.
  using Source = std::function<http::Response()>;

  /// Azure's clients want an account and a container before the blob's name.
  static constexpr std::string_view kPath = "/heddle/blobs/";

  explicit BlobApi(std::string server_url) : server_url_(std::move(server_url)) {}

  /// The URL works for as long as the draft lives.
  [[nodiscard]] std::string upload_url(const std::shared_ptr<PartialUpload>& draft);
  [[nodiscard]] std::string download_url(Source source);

  [[nodiscard]] http::Response answer(const http::StreamedRequest& request);

 private:
  struct BlobAccess {
    std::weak_ptr<PartialUpload> draft;
    Source source;
    std::string signature;
  };

  std::string url_for(BlobAccess access);
  BlobAccess access_for(const http::StreamedRequest& request);

  std::string server_url_;
  std::mutex mutex_;
  std::vector<BlobAccess> urls_;
};

}  // namespace heddle::actions_api
