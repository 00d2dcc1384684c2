#pragma once

#include <string>
#include <vector>

#include "protocol/results.h"
#include "support/os/environment.h"
#include "workflow/expr/value.h"

namespace heddle::results {

/// Collects and names the results of llama-bench in one stream or file.
///
/// llama-bench does not name its results, and its table omits settings that its JSON always has. So
/// a name is built from what both formats give: the model, the backend, the test, and the known
/// settings that differ from their defaults. If several results get the same name, every other
/// setting in which they differ is appended.
class LlamaBenchRows {
 public:
  struct Row {
    std::string model;
    std::string backend;
    std::string test;
    /// The settings, keyed by their column names in the table.
    StringMap settings;
    /// Whether this version of llama-bench has `fa` = -1 (auto), in which case 0 is not a default.
    bool has_auto_attention = false;
    double tokens_per_second = 0;
  };

  void add(Row row, protocol::Results& into);
  void add_record(const expr::Value& record, protocol::Results& into);
  /// Adds the collected figures to `into`, and resets this object.
  void finish(protocol::Results& into);

 private:
  struct Held {
    std::string name;
    /// The settings that are not part of `name`.
    StringMap settings;
    double tokens_per_second;
  };

  std::vector<Held> held_;
  std::size_t bytes_ = 0;
};

}  // namespace heddle::results
