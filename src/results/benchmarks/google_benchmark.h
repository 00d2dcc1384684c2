#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/results.h"
#include "workflow/expr/value.h"

namespace heddle::results {

/// Combines the rows that one Google Benchmark program writes for each benchmark. The figure is the
/// real time or, with repetitions, the median of the real times.
class GoogleBenchmarkRows {
 public:
  /// Adds one element of the JSON array "benchmarks".
  void add_record(const expr::Value& record, protocol::Results& into);
  /// Adds one row. `aggregate` is empty for a single run; aggregates other than "median" are
  /// ignored.
  void add_time(const std::string& name, std::string_view aggregate, double seconds,
                protocol::Results& into);
  /// Adds the collected figures to `into`, and resets this object.
  void finish(protocol::Results& into);

 private:
  struct Times {
    std::vector<double> runs;
    std::vector<double> medians;
  };

  std::map<std::string, Times> times_;
  Strings order_;
  std::size_t bytes_ = 0;
};

}  // namespace heddle::results
