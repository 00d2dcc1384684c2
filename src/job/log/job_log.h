#pragma once

#include <string>
#include <string_view>

#include "job/log/secret_fragments.h"
#include "protocol/channel.h"
#include "protocol/events.h"
#include "protocol/masker.h"

namespace heddle::job {

/// The one way out of a worker. Everything that passes is masked first.
///
/// The log is plain lines. As in GitHub's raw logs, a line that starts with `##[group]`,
/// `##[endgroup]`, `##[error]`, `##[warning]`, `##[notice]` or `##[debug]` is marked for display.
class JobLog {
 public:
  explicit JobLog(protocol::Channel& channel) : channel_(channel) {}

  [[nodiscard]] protocol::Secrets& secrets() { return secrets_; }
  /// For the steps' process: hides `secret` from now on, and has the job supervisor do the same.
  void add_mask(std::string_view secret);
  /// For a stream that readers or matchers see unmasked. It notes secrets for `mask_excerpt`.
  [[nodiscard]] protocol::Masker new_masker();
  /// For text that was cut out of such a stream, perhaps in the middle of a secret.
  [[nodiscard]] std::string mask_excerpt(std::string_view text) const {
    return fragments_.mask(secrets_.mask(text));
  }
  [[nodiscard]] const SecretFragments& fragments() const { return fragments_; }

  /// Bytes that have been masked already. An unfinished line of another `writer` is ended first.
  void forward(std::string_view masked, const void* writer = nullptr);
  void line(std::string_view text);
  void marked_line(std::string_view mark, std::string_view text);

  /// These go to the log and are reported as annotations.
  void annotate(protocol::Annotation annotation);
  /// The log gets `masked_line`, from which the annotation was read, in its place.
  void annotate(protocol::Annotation annotation, std::string_view masked_line);
  void warn(std::string message) { annotate({"warning", std::move(message), "", ""}); }

  void report(protocol::JobEvent event);
  void show_progress(protocol::Progress progress);
  /// What a person's shell has written. It is for that person alone, and so is neither masked nor
  /// kept.
  void echo(std::string_view bytes) { channel_.send(protocol::FrameType::terminal, bytes); }
  [[nodiscard]] std::size_t size() const { return size_; }
  void flush() { channel_.flush(); }

 private:
  void write_line(std::string_view mark, std::string_view masked);

  protocol::Channel& channel_;
  protocol::Secrets secrets_;
  SecretFragments fragments_;
  std::size_t size_ = 0;
  bool mid_line_ = false;
  const void* last_writer_ = nullptr;
  int annotations_ = 0;
};

}  // namespace heddle::job
