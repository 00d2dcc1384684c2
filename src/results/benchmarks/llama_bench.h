#pragma once

#include <string>
#include <vector>

#include "protocol/results.h"
#include "support/os/environment.h"
#include "workflow/expr/value.h"

namespace heddle::results {

/// Names the results of llama-bench in one stream or file.
///
/// A result has no name, and the table leaves out settings that JSON always has. So the name has
/// what both tell: the model, the backend, the test, and the known settings that are not defaults.
/// Results that this leaves alike also get every other setting in which they differ.
class LlamaBenchRows {
 public:
  struct Row {
    std::string model;
    std::string backend;
    std::string test;
    /// By the table's name for each.
    StringMap settings;
    /// `fa` can be -1 for auto, so that 0 is not its default.
    bool has_auto_attention = false;
    double tokens_per_second = 0;
  };

  void add(Row row, protocol::Results& into);
  void add_record(const expr::Value& record, protocol::Results& into);
  /// Passes on the figures, and starts anew.
  void finish(protocol::Results& into);

 private:
  struct Held {
    std::string name;
    /// Those that are not in the name.
    StringMap settings;
    double tokens_per_second;
  };

  std::vector<Held> held_;
  std::size_t bytes_ = 0;
};

}  // namespace heddle::results
