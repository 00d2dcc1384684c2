#pragma once

#include <map>
#include <string>
#include <string_view>

#include "results/tests/test_collector.h"
#include "workflow/expr/value.h"

namespace heddle::results {

/// One run of llama.cpp's test-backend-ops, in whichever form it is written.
///
/// A case is named "BACKEND/OP(PARAMETERS)". But the HRX pipeline's JSON Lines keep only a `case`
/// made of types and shapes, and come with the text that they were made from. So the cases of a
/// `--test-file` are named "BACKEND/CASE" in every form, and their tool is "hrx".
class BackendOps {
 public:
  struct Case {
    std::string name;
    bool is_from_file = false;
  };

  [[nodiscard]] static Case case_of(std::string_view backend, std::string_view op,
                                    std::string_view parameters);
  /// Whether `record` is a line of the JSON Lines.
  [[nodiscard]] static bool is_record(const expr::Value& record);

  void add_record(const expr::Value& record, protocol::Results& into);
  void add_test(const Case& which, std::string status, std::string message,
                protocol::Results& into);
  void add_time(const Case& which, double microseconds, protocol::Results& into);

  [[nodiscard]] bool empty() const { return built_in_.size() + from_file_.size() == 0; }
  [[nodiscard]] std::size_t failed() const { return built_in_.failed() + from_file_.failed(); }
  /// As `TestCollector::finish`.
  void finish(protocol::Results& into);

 private:
  TestCollector built_in_{"test-backend-ops"};
  TestCollector from_file_{"hrx"};
  /// How many tests had a name, by its hash. Different cases can have the same `case`.
  std::map<std::size_t, int> uses_;
};

}  // namespace heddle::results
