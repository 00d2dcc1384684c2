#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "results/format/line_reader.h"

namespace heddle::results {

/// Of the HRX pipeline, llama-bench or cargo-criterion. Reads every good line, and then throws
/// `Error` for the first bad one.
void read_json_lines(std::string_view content, protocol::Results& into);
/// The same for one array of such records.
void read_json_array(std::string_view content, protocol::Results& into);

/// JSON that is printed among other text.
[[nodiscard]] TextFormat printed_json_format();

}  // namespace heddle::results
