#include "results/pytest_crashes.h"
#include "results/test_readers.h"

namespace heddle::results {

std::vector<TextFormat> test_formats() {
  return {ctest_format(),        googletest_format(),       catch2_format(),
          pytest_format(),       backend_ops_format(),      backend_ops_table_format(),
          llama_bench_format(),  google_benchmark_format(), criterion_format(),
          printed_json_format(), pytest_crash_format()};
}

}  // namespace heddle::results
