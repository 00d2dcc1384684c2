#pragma once

#include <map>
#include <string>
#include <string_view>

#include "results/tests/test_collector.h"
#include "workflow/expr/value.h"

namespace heddle::results {

/// Collects one run of llama.cpp's test-backend-ops, from any of its output formats.
///
/// A case is named "BACKEND/OP(PARAMETERS)". The HRX pipeline's JSON Lines, however, keep only a
/// `case` field made of types and shapes, and come together with the text that they were made from.
/// So the cases of a `--test-file` are named "BACKEND/CASE" in every format, and their tool is
/// "hrx".
class BackendOps {
 public:
  struct Case {
    std::string name;
    bool is_from_file = false;
  };

  [[nodiscard]] static Case case_of(std::string_view backend, std::string_view op,
                                    std::string_view parameters);
  /// Whether `record` comes from the HRX pipeline's JSON Lines.
  [[nodiscard]] static bool is_record(const expr::Value& record);

  void add_record(const expr::Value& record, protocol::Results& into);
  void add_test(const Case& which, std::string status, std::string message,
                protocol::Results& into);
  void add_time(const Case& which, double microseconds, protocol::Results& into);

  [[nodiscard]] bool empty() const { return built_in_.size() + from_file_.size() == 0; }
  [[nodiscard]] std::size_t failed() const { return built_in_.failed() + from_file_.failed(); }
  /// See `TestCollector::finish`.
  void finish(protocol::Results& into);

 private:
  TestCollector built_in_{"test-backend-ops"};
  TestCollector from_file_{"hrx"};
  /// The number of tests with each name, keyed by the name's hash. Different cases can have the
  /// same `case` field, so repeated names get a number.
  std::map<std::size_t, int> uses_;
};

}  // namespace heddle::results
