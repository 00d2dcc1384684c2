#include "job/actions_api/blob_api.h"

#include <algorithm>

#include "support/base/digest.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::actions_api {
namespace {

/// Azure takes 50,000 blocks, with names of up to 88 characters.
constexpr std::size_t kLongestBlockList = 8 * kMebibyte;

/// From `<BlockList><Latest>name</Latest>...</BlockList>`. Names are base64, and need no escapes.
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
  if (!closed) throw Refusal(Status::bad_request, "the body is not a <BlockList>");
  return names;
}

ApiResponse upload(Draft& draft, const ApiRequest& request) {
  const auto operation = lookup(request.query, "comp");
  if (operation.empty()) {
    draft.add_block("", request);
    draft.join_blocks({""});
  } else if (operation == "block") {
    const auto name = lookup(request.query, "blockid");
    if (name.empty()) throw Refusal(Status::bad_request, "a block needs a \"blockid\"");
    draft.add_block(name, request);
  } else if (operation == "blocklist") {
    draft.join_blocks(block_names(request.read_all(kLongestBlockList)));
  } else {
    throw Refusal(Status::bad_request, cat("there is no operation ", quote(operation)));
  }
  return {Status::created, {{"x-ms-request-id", random_token()}}};
}

/// `range` is "bytes=FIRST-LAST" or "bytes=FIRST-".
void narrow(ApiResponse& whole, std::string_view range) {
  const auto size = whole.length;
  const auto ends = split(without_prefix(range, "bytes="), '-');
  const auto first = parse_unsigned(ends.front());
  const auto last = ends.back().empty() ? size : parse_unsigned(ends.back());
  if (ends.size() != 2 || !first || !last || *first > *last || *first >= size)
    throw Refusal(Status::bad_range, cat(quote(range), " is no range of ", size, " bytes"));
  const auto end = std::min(*last, size - 1);
  whole.status = Status::partial_content;
  whole.offset = *first;
  whole.length = end - *first + 1;
  whole.headers["Content-Range"] = cat("bytes ", *first, '-', end, '/', size);
}

ApiResponse download(const BlobApi::Source& source, const ApiRequest& request) {
  auto response = source();
  auto range = lookup(request.headers, "x-ms-range");
  if (range.empty()) range = lookup(request.headers, "range");
  if (!range.empty()) narrow(response, range);
  return response;
}

}  // namespace

std::string BlobApi::upload_url(const std::shared_ptr<Draft>& draft) {
  return url_for({draft, nullptr, random_token()});
}

std::string BlobApi::download_url(Source source) {
  return url_for({{}, std::move(source), random_token()});
}

std::string BlobApi::url_for(BlobAccess grant) {
  const std::scoped_lock lock(mutex_);
  auto url = cat(server_url_, kPath, grants_.size(), "?sig=", grant.signature);
  grants_.push_back(std::move(grant));
  return url;
}

BlobApi::BlobAccess BlobApi::grant_for(const ApiRequest& request) {
  const auto number = parse_unsigned(without_prefix(request.path, kPath));
  const std::scoped_lock lock(mutex_);
  if (!number || *number >= grants_.size() ||
      !is_same_secret(lookup(request.query, "sig"), grants_[*number].signature)) {
    throw Refusal(Status::forbidden, "the URL's signature is missing or wrong");
  }
  return grants_[*number];
}

ApiResponse BlobApi::answer(const ApiRequest& request) {
  const auto grant = grant_for(request);
  if (!among(request.method, grant.source ? "GET HEAD" : "PUT"))
    throw Refusal(Status::forbidden, cat("the URL's signature does not allow ", request.method));
  if (grant.source) return download(grant.source, request);
  const auto draft = grant.draft.lock();
  if (!draft) throw Refusal(Status::not_found, "this upload has ended");
  return upload(*draft, request);
}

}  // namespace heddle::actions_api
