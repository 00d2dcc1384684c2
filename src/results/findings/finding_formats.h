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

/// `valgrind_finding` and `compute_sanitizer_finding` make a finding, without a stack, from the
/// first line of a report in text or XML. The kind is `kOtherKind` if the wording is unknown.
/// `valgrind_finding` returns nullopt if the line reports no fault.
[[nodiscard]] std::optional<protocol::Finding> valgrind_finding(std::string_view heading);
[[nodiscard]] protocol::Finding compute_sanitizer_finding(std::string_view heading);

/// Whether a file that starts with `head` is the XML output of valgrind or compute-sanitizer.
[[nodiscard]] bool is_sanitizer_document(std::string_view head);
void read_sanitizer_document(const Document& document, protocol::Results& into);

}  // namespace heddle::results
