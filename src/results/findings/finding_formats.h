#pragma once

#include <optional>
#include <string_view>

#include "results/format/document.h"
#include "results/format/line_reader.h"

// The readers of sanitizers' and compilers' output.
namespace heddle::results {

[[nodiscard]] TextFormat valgrind_format();
[[nodiscard]] TextFormat compute_sanitizer_format();
/// ASan, LeakSanitizer, UBSan, TSan and MSan, which gcc and clang compile into a program.
[[nodiscard]] TextFormat compiled_sanitizers_format();
[[nodiscard]] TextFormat diagnostics_format();
[[nodiscard]] TextFormat build_errors_format();

/// What a record's first line says, without a stack. Nothing if it reports no fault. Its kind is
/// `kOtherKind` if the wording is not known. These also serve the tools' XML.
[[nodiscard]] std::optional<protocol::Finding> valgrind_finding(std::string_view heading);
[[nodiscard]] protocol::Finding compute_sanitizer_finding(std::string_view heading);

/// The XML that valgrind and compute-sanitizer write.
[[nodiscard]] bool is_sanitizer_document(std::string_view head);
void read_sanitizer_document(const Document& document, protocol::Results& into);

}  // namespace heddle::results
