#pragma once

#include <string>
#include <string_view>

#include "protocol/channel.h"
#include "protocol/events.h"
#include "worker/masker.h"

namespace heddle::worker {

/// The one way out of a worker. Everything that passes is masked first.
///
/// The log is plain lines. As in GitHub's raw logs, a line that starts with `##[group]`,
/// `##[endgroup]`, `##[error]`, `##[warning]`, `##[notice]` or `##[debug]` is marked for display.
class JobLog {
 public:
  explicit JobLog(protocol::Channel& channel) : channel_(channel) {}

  [[nodiscard]] Secrets& secrets() { return secrets_; }

  /// Bytes that have been masked already.
  void forward(std::string_view masked);
  void line(std::string_view text);
  void marked_line(std::string_view mark, std::string_view text);

  /// These go to the log and are reported as annotations.
  void annotate(protocol::Annotation annotation);
  /// The log gets `line`, from which the annotation was read, in its place.
  void annotate(protocol::Annotation annotation, std::string_view line);
  void warn(std::string message) { annotate({"warning", std::move(message), "", ""}); }

  void report(protocol::JobEvent event);
  void show_progress(protocol::Progress progress);
  /// What a person's shell has written. It is for that person alone, and so is neither masked nor
  /// kept.
  void echo(std::string_view bytes) { channel_.send(protocol::FrameType::terminal, bytes); }
  [[nodiscard]] std::size_t size() const { return size_; }
  void flush() { channel_.flush(); }

 private:
  protocol::Channel& channel_;
  Secrets secrets_;
  std::size_t size_ = 0;
  bool mid_line_ = false;
  int annotations_ = 0;
};

}  // namespace heddle::worker
