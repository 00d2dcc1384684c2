#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/results.h"
#include "results/format/document.h"

// Result files that are one XML or JSON document, or JSON Lines. Other files are for `TextReader`.
namespace heddle::results {

/// The most that is read of one.
constexpr std::size_t kLargestDocument = std::size_t{64} << 20U;

/// Whether a file that starts with `head`, its first 64 KiB, is of a format that `read_document`
/// knows. That holds also if it is cut off or damaged further on.
[[nodiscard]] bool is_known_document(std::string_view path, std::string_view head);

/// Throws `Error`, with the line if it can tell, for one that is truncated or malformed. `into`
/// then has what could be read.
void read_document(const Document& document, protocol::Results& into);

}  // namespace heddle::results
