#include "run/recorder.h"

#include <unistd.h>

#include "report/summary.h"

namespace heddle::run {

Recorder::Recorder(store::Journal& journal, bool quiet)
    : journal_(journal), console_(STDOUT_FILENO, view_, quiet) {}

void Recorder::record(int job, store::Fact fact) {
  const auto record = journal_.append(job, std::move(fact));
  view_.apply(record);
  console_.show(record);
}

void Recorder::log(int job, std::string_view bytes) {
  journal_.append_log(job, bytes);
  console_.show_log(job, bytes);
}

void Recorder::flush() {
  journal_.flush();
  console_.flush();
}

void Recorder::finish() {
  record(0, store::RunFinished{std::string(view_.conclusion())});
  console_.write(report::summarize(view_, journal_.folder(), console_.palette()));
  flush();
  if (!journal_.failure().empty())
    report::print_error(
        cat("heddle: the history of this run is incomplete: ", journal_.failure(), '\n'));
}

}  // namespace heddle::run
