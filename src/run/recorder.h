#pragma once

#include <string_view>

#include "history/run_view.h"
#include "report/console.h"
#include "store/journal.h"

namespace heddle::run {

/// Passes each fact of a run to its journal, and from there to what the user sees.
class Recorder {
 public:
  Recorder(store::Journal& journal, bool quiet);

  void record(int job, store::Fact fact);
  void log(int job, std::string_view bytes);
  void flush();
  /// Ends the journal and prints the summary.
  void finish();

  [[nodiscard]] const history::RunView& view() const { return view_; }
  [[nodiscard]] bool output_closed() const { return console_.closed(); }

 private:
  store::Journal& journal_;
  history::RunView view_;
  report::Console console_;
};

}  // namespace heddle::run
