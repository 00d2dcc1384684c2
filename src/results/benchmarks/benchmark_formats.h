#pragma once

#include "results/format/document.h"
#include "results/format/line_reader.h"
#include "results/tests/test_collector.h"
#include "workflow/expr/value.h"

// The readers of benchmarks' output.
namespace heddle::results {

[[nodiscard]] TextFormat llama_bench_format();
[[nodiscard]] TextFormat google_benchmark_format();
[[nodiscard]] TextFormat criterion_format();

// Each of these takes one JSON record.
void read_criterion_message(const expr::Value& message, protocol::Results& into);
void read_criterion_estimates(const Document& document, const expr::Value& estimates,
                              protocol::Results& into);

}  // namespace heddle::results
