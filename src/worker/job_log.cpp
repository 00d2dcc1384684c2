#include "worker/job_log.h"

#include <type_traits>

#include "protocol/codec.h"
#include "protocol/messages.h"

namespace heddle::worker {
namespace {

/// GitHub keeps 50 for each job, and shortens their messages. The log has them all in full.
constexpr int kMaxAnnotations = 1000;
constexpr std::size_t kMaxAnnotationSize = std::size_t{64} * 1024;

}  // namespace

void JobLog::forward(std::string_view masked) {
  if (masked.empty()) return;
  channel_.send(protocol::FrameType::log, masked);
  size_ += masked.size();
  mid_line_ = masked.back() != '\n';
}

void JobLog::line(std::string_view text) {
  marked_line("", text);
}

void JobLog::marked_line(std::string_view mark, std::string_view text) {
  forward(cat(mid_line_ ? "\n" : "", mark.empty() ? "" : cat("##[", mark, ']'), secrets_.mask(text),
              '\n'));
}

void JobLog::annotate(protocol::Annotation annotation) {
  const auto place =
      cat(annotation.file, annotation.line > 0 ? cat(':', annotation.line) : "",
          annotation.line > 0 && annotation.column > 0 ? cat(':', annotation.column) : "");
  const auto line =
      cat(annotation.file.empty() ? "" : place + ": ",
          annotation.title.empty() ? "" : annotation.title + ": ", annotation.message);
  annotate(std::move(annotation), line);
}

void JobLog::annotate(protocol::Annotation annotation, std::string_view line) {
  marked_line(annotation.level, line);
  if (++annotations_ > kMaxAnnotations) return;
  annotation.message = secrets_.mask(annotation.message).substr(0, kMaxAnnotationSize);
  report(std::move(annotation));
}

void JobLog::report(protocol::JobEvent event) {
  const auto mask_text = [&]<typename Member>(std::string_view /*name*/, Member& member) {
    if constexpr (std::is_same_v<Member, std::string>) member = secrets_.mask(member);
  };
  std::visit([&]<typename Event>(Event& each) { Event::fields(each, mask_text); }, event);
  channel_.send(protocol::FrameType::event, protocol::serialize(event));
}

void JobLog::show_progress(protocol::Progress progress) {
  progress.what = secrets_.mask(progress.what);
  channel_.send(protocol::FrameType::progress, protocol::pack(progress));
}

}  // namespace heddle::worker
