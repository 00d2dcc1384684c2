#pragma once

#include "results/format/document.h"
#include "results/format/line_reader.h"

namespace heddle::results {

/// Reads JSON Lines from the HRX pipeline, llama-bench or cargo-criterion. Reads every valid line,
/// and then throws `Error` for the first invalid one.
void read_json_lines(const Document& document, protocol::Results& into);
/// Works like `read_json_lines`, for one JSON array of such records.
void read_json_array(const Document& document, protocol::Results& into);

/// The format of JSON records that are printed among other text.
[[nodiscard]] TextFormat printed_json_format();

}  // namespace heddle::results
