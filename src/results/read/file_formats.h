#pragma once

#include <string_view>

#include "protocol/results.h"
#include "results/format/document.h"

// Reads result files that are one XML or JSON document, or JSON Lines. `TextReader` reads the rest.
namespace heddle::results {

/// The size limit of such a file, in bytes.
constexpr std::size_t kLargestDocument = std::size_t{64} << 20U;

/// Whether `read_document` knows the format of a file whose first 64 KiB are `head`. A file that is
/// truncated or damaged further on is still recognized.
[[nodiscard]] bool is_known_document(std::string_view path, std::string_view head);

/// Adds a document's results to `into`. Throws `Error`, with the line number if it is known, for a
/// truncated or malformed document. `into` then holds what could be read.
void read_document(const Document& document, protocol::Results& into);

}  // namespace heddle::results
