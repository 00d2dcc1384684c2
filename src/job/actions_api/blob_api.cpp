#include "job/actions_api/blob_api.h"

#include <algorithm>

#include "support/base/digest.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::actions_api {
namespace {

/// Azure takes 50,000 blocks, with names of up to 88 characters.
constexpr std::size_t kLongestBlockList = 8 * kMebibyte;

/// Parses `<BlockList><Latest>name</Latest>...</BlockList>`. Names are base64, without escapes.
Strings block_names(std::string_view xml) {
  Strings names;
  bool closed = false;
  for (const auto& element : words(xml, "<")) {
    const auto end = element.find('>');
    const auto tag = replace_all(element.substr(0, end), " ", "");
    if (among(tag, "Latest Uncommitted Committed") && end != std::string::npos)
      names.emplace_back(trim(element.substr(end + 1)));
    closed = among(tag, "/BlockList BlockList/");
  }
  if (!closed) throw http::Refusal(http::kBadRequest, "the body is not a <BlockList>");
  return names;
}

http::Response upload(PartialUpload& draft, const http::StreamedRequest& request) {
  const auto operation = lookup(request.query, "comp");
  if (operation.empty()) {
    draft.add_block("", request);
    draft.join_blocks({""});
  } else if (operation == "block") {
    const auto name = lookup(request.query, "blockid");
    if (name.empty()) throw http::Refusal(http::kBadRequest, "a block needs a \"blockid\"");
    draft.add_block(name, request);
  } else if (operation == "blocklist") {
    draft.join_blocks(block_names(request.read_all(kLongestBlockList)));
  } else {
    throw http::Refusal(http::kBadRequest, cat("there is no operation ", quote(operation)));
  }
  return {http::kCreated, {{"x-ms-request-id", random_token()}}};
}

/// `range` is "bytes=FIRST-LAST" or "bytes=FIRST-".
void narrow(http::Response& whole, std::string_view range) {
  const auto size = whole.range.value_or(http::ByteRange()).length;
  const auto ends = split(without_prefix(range, "bytes="), '-');
  const auto first = parse_unsigned(ends.front());
  const auto last = ends.back().empty() ? size : parse_unsigned(ends.back());
  if (ends.size() != 2 || !first || !last || *first > *last || *first >= size)
    throw http::Refusal(http::kRangeNotSatisfiable,
                        cat(quote(range), " is no range of ", size, " bytes"));
  const auto end = std::min(*last, size - 1);
  whole.status = http::kPartialContent;
  whole.range = {*first, end - *first + 1};
  whole.headers["Content-Range"] = cat("bytes ", *first, '-', end, '/', size);
}

http::Response download(const BlobApi::Source& source, const http::StreamedRequest& request) {
  auto response = source();
  auto range = lookup(request.headers, "x-ms-range");
  if (range.empty()) range = lookup(request.headers, "range");
  if (!range.empty()) narrow(response, range);
  return response;
}

}  // namespace

std::string BlobApi::upload_url(const std::shared_ptr<PartialUpload>& draft) {
  return url_for({draft, nullptr, random_token()});
}

std::string BlobApi::download_url(Source source) {
  return url_for({{}, std::move(source), random_token()});
}

std::string BlobApi::url_for(BlobAccess access) {
  const std::scoped_lock lock(mutex_);
  auto url = cat(server_url_, kPath, urls_.size(), "?sig=", access.signature);
  urls_.push_back(std::move(access));
  return url;
}

BlobApi::BlobAccess BlobApi::access_for(const http::StreamedRequest& request) {
  const auto number = parse_unsigned(without_prefix(request.path, kPath));
  const std::scoped_lock lock(mutex_);
  if (!number || *number >= urls_.size() ||
      !is_same_secret(lookup(request.query, "sig"), urls_[*number].signature)) {
    throw http::Refusal(http::kForbidden, "the URL's signature is missing or wrong");
  }
  return urls_[*number];
}

http::Response BlobApi::answer(const http::StreamedRequest& request) {
  const auto access = access_for(request);
  if (!among(request.method, access.source ? "GET HEAD" : "PUT"))
    throw http::Refusal(http::kForbidden,
                        cat("the URL's signature does not allow ", request.method));
  if (access.source) return download(access.source, request);
  const auto draft = access.draft.lock();
  if (!draft) throw http::Refusal(http::kResourceNotFound, "this upload has ended");
  return upload(*draft, request);
}

}  // namespace heddle::actions_api
