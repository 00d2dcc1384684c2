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

/// Reads one "benchmark-complete" JSON message of cargo-criterion.
void read_criterion_message(const expr::Value& message, protocol::Results& into);
/// Reads one of Criterion's estimates.json files.
void read_criterion_estimates(const Document& document, protocol::Results& into);

}  // namespace heddle::results
