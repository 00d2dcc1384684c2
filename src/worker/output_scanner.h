#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "exec/host.h"
#include "results/text_reader.h"
#include "worker/job_log.h"
#include "worker/problem_matchers.h"
#include "worker/result_collector.h"

namespace heddle::worker {

/// Sends one stream of a step to the log, less its workflow commands. It works on whole blocks of
/// lines, and holds only a bounded part of a line however long that is.
class OutputScanner : public exec::OutputSink {
 public:
  /// Gets each line that may be a command, and says whether it was one.
  using CommandTaker = std::function<bool(std::string_view line)>;

  /// With `results` and `matchers`, what goes to the log is read for those too.
  OutputScanner(JobLog& log, CommandTaker take_command, ResultCollector* results = nullptr,
                ProblemMatchers* matchers = nullptr)
      : log_(log),
        masker_(log.secrets()),
        take_command_(std::move(take_command)),
        results_(results),
        matchers_(matchers) {}

  void write(std::string_view bytes) override;
  void settle() override;
  void close() override;

 private:
  [[nodiscard]] std::string_view with_plain_line_ends(std::string_view bytes);
  void hold(std::string_view unfinished);
  void scan(std::string_view lines);
  /// Whole lines; or, while `long_line_` is `passing`, a part of one.
  void publish(std::string_view bytes);
  void forward_matching(std::string_view lines);

  JobLog& log_;
  Masker masker_;
  CommandTaker take_command_;
  ResultCollector* results_;
  ProblemMatchers* matchers_;
  ProblemMatchers::Progress progress_;
  results::TextReader reader_;
  std::string unfinished_;
  std::string translated_;
  bool after_carriage_return_ = false;
  enum class LongLine : unsigned char { no, passing, dropping } long_line_ = LongLine::no;
};

}  // namespace heddle::worker
