#pragma once

#include <string_view>

#include "expr/value.h"
#include "results/documents.h"
#include "results/line_reader.h"
#include "results/outcomes.h"

// The readers of tests and benchmarks, which `test_formats` and `read_document` choose among.
namespace heddle::results {

template <typename Reader>
[[nodiscard]] std::unique_ptr<LineReader> make() {
  return std::make_unique<Reader>();
}

[[nodiscard]] TextFormat ctest_format();
[[nodiscard]] TextFormat googletest_format();
[[nodiscard]] TextFormat catch2_format();
[[nodiscard]] TextFormat pytest_format();
[[nodiscard]] TextFormat backend_ops_format();
[[nodiscard]] TextFormat backend_ops_table_format();
[[nodiscard]] TextFormat llama_bench_format();
[[nodiscard]] TextFormat google_benchmark_format();
[[nodiscard]] TextFormat criterion_format();
/// JSON that is printed among other text.
[[nodiscard]] TextFormat printed_json_format();

void read_junit(std::string_view content, protocol::Results& into);

// Each of these takes one JSON record.
void read_criterion_message(const expr::Value& message, protocol::Results& into);
void read_criterion_estimates(const Document& document, const expr::Value& estimates,
                              protocol::Results& into);

}  // namespace heddle::results
