#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/results.h"
#include "workflow/expr/value.h"

namespace heddle::results {

/// Takes together the rows that one Google Benchmark program writes for each benchmark. The figure
/// is the real time; of repetitions, its median.
class GoogleBenchmarkRows {
 public:
  /// One of "benchmarks" in the JSON.
  void add_record(const expr::Value& record, protocol::Results& into);
  /// `aggregate` is empty for a single run.
  void add_time(const std::string& name, std::string_view aggregate, double seconds,
                protocol::Results& into);
  /// Passes on the figures, and starts anew.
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
