#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>

#include "job/log/command_handler.h"
#include "job/log/job_log.h"
#include "job/log/problem_matchers.h"
#include "job/log/result_collector.h"
#include "results/read/text_reader.h"
#include "support/os/process_runner.h"

namespace heddle::job {

/// Sends one stream of a step to the log, less its workflow commands. It works on whole blocks of
/// lines, and holds only a bounded part of a line however long that is.
class OutputScanner : public OutputSink {
 public:
  /// Who else sees a step's stream. Either all pointers are null, or at most `results` is.
  struct Step {
    CommandHandler* commands;
    std::shared_ptr<StepEffects> effects;
    /// The result readers and the problem matchers see the text before it is masked, since a secret
    /// can be any word of a tool's.
    ResultCollector* results;
    ProblemMatchers* matchers;
  };

  explicit OutputScanner(JobLog& log, Step step = {})
      : log_(log), masker_(log.new_masker()), step_(std::move(step)) {}

  void write(std::string_view bytes) override;
  void look_ahead(std::string_view bytes) override;
  bool pause() override;
  void settle() override;
  void close() override;

 private:
  /// What a matcher has found in a line that the masker has yet to return.
  struct Match {
    /// How many lines the masker returns before that one.
    std::size_t line;
    protocol::Annotation annotation;
  };

  [[nodiscard]] std::string_view with_plain_line_ends(std::string_view bytes);
  void hold(std::string_view unfinished);
  void scan(std::string_view lines);
  /// Takes whole lines, or a part of one while `long_line_` is `passing`.
  void publish(std::string_view bytes);
  void match_lines(std::string_view lines);
  void forward(std::string_view masked);

  JobLog& log_;
  protocol::Masker masker_;
  Step step_;
  std::deque<Match> matches_;
  ProblemMatchers::Progress progress_;
  results::TextReader reader_;
  std::string unfinished_;
  /// How much of `unfinished_` the masker has had already.
  std::size_t shown_ = 0;
  /// `unfinished_` has lasted through a call of `pause`.
  bool is_lingering_ = false;
  std::string translated_;
  bool after_carriage_return_ = false;
  enum class LongLine : unsigned char { no, passing, dropping } long_line_ = LongLine::no;
};

}  // namespace heddle::job
