#include "results/read/text_formats.h"

#include "results/benchmarks/benchmark_formats.h"
#include "results/findings/finding_formats.h"
#include "results/read/json_records.h"
#include "results/tests/pytest_crashes.h"
#include "results/tests/test_formats.h"

namespace heddle::results {

std::vector<TextFormat> text_formats() {
  return {
      valgrind_format(),
      compute_sanitizer_format(),
      compiled_sanitizers_format(),
      diagnostics_format(),
      build_errors_format(),
      ctest_format(),
      googletest_format(),
      catch2_format(),
      pytest_format(),
      backend_ops_format(),
      backend_ops_table_format(),
      llama_bench_format(),
      google_benchmark_format(),
      criterion_format(),
      printed_json_format(),
      pytest_crash_format(),
  };
}

}  // namespace heddle::results
