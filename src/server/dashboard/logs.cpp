#include <fcntl.h>

#include <algorithm>

#include "history/journal.h"
#include "output/html/html_sections.h"
#include "server/dashboard/page.h"
#include "server/dashboard/routes.h"
#include "storage/file_io.h"
#include "support/os/files.h"

namespace heddle::dashboard {
namespace {

struct Log {
  /// Not open if the job has written nothing.
  Fd file;
  std::size_t size = 0;
  bool is_complete = false;

  explicit Log(const std::string& path, bool complete)
      : file(::open(path.c_str(), O_RDONLY | O_CLOEXEC)),
        size(file ? storage::size_of(file.get()) : 0),
        is_complete(complete) {}

  /// Returns text that ends with a whole line if it has one, or else with a whole character.
  [[nodiscard]] std::string read(std::size_t offset, std::size_t most) const {
    if (offset > size)
      throw Malformed(cat("offset ", offset, " is beyond the log, which has ", size, " bytes"));
    if (offset == size) return {};
    auto bytes = storage::read_at(file.get(), offset, std::min(most, size - offset));
    if (is_complete && offset + bytes.size() == size) return bytes;
    if (const auto last = bytes.rfind('\n'); last != std::string::npos || bytes.size() < most)
      return bytes.substr(0, last + 1);
    auto end = bytes.size() - 1;
    while (end + 4 > bytes.size() && (static_cast<unsigned char>(bytes[end]) & 0xC0U) == 0x80)
      --end;
    return bytes.substr(0, end);
  }

  /// What follows `offset`, if that is the start of a last line which has no end yet.
  [[nodiscard]] std::string unfinished_line(std::size_t offset) const {
    if (offset >= size) return {};
    auto bytes = storage::read_at(file.get(), offset, std::min(kMebibyte, size - offset));
    return offset + bytes.size() == size && !contains(bytes, "\n") ? bytes : "";
  }
};

/// That of a job which a rerun has kept is in the run where it ran.
Log log_of_job(const PageRequest& request) {
  const auto folder = request.run_folder();
  const int number = request.number("job");
  const auto view = load_run(folder);
  const auto found = view.jobs.find(number);
  if (found == view.jobs.end())
    throw server::NotFound(cat("run ", view.started.run, " has no job ", number));
  const auto& job = found->second;
  if (!job.kept)
    return Log(history::log_path(folder, number), job.status() != history::Status::running);
  const auto earlier = cat(parent_path(folder), '/', job.kept->run);
  if (!exists(earlier))
    throw server::NotFound(cat("run ", job.kept->run, ", which had this job's log, is gone"));
  return Log(history::log_path(earlier, job.kept->job), true);
}

/// Returns where the output of the request's `step` that is at `offset` gives way to another's.
std::size_t end_of_turn(const PageRequest& request, std::size_t offset) {
  auto view = load_run(request.run_folder());
  const auto& job = view.jobs[request.number("job")];
  if (const auto at = job.find_step(static_cast<int>(request.count_in_query("step", 0)))) {
    for (const auto& [begin, end] : job.steps[*at].log.ranges) {
      if (begin <= offset && offset <= end) return end;
    }
  }
  return offset;
}

}  // namespace

http::Response raw_log(const PageRequest& request) {
  auto log = log_of_job(request);
  return {.headers = {{"Content-Type", "text/plain; charset=utf-8"}},
          .file = log.file ? std::make_shared<Fd>(std::move(log.file)) : nullptr};
}

http::Response log_json(const PageRequest& request) {
  const auto log = log_of_job(request);
  const auto offset = request.count_in_query("offset", 0);
  const auto text = log.read(offset, kMebibyte);
  const auto next = offset + text.size();
  return json_answer(expr::Object{{"offset", offset},
                                  {"next_offset", next},
                                  {"size", log.size},
                                  {"complete", log.is_complete && next == log.size},
                                  {"text", text},
                                  {"unfinished_line", log.unfinished_line(next)}});
}

// A page asks for this every second for each open log, so it reads the journal only while steps
// overlap. A reader who has fallen behind gets the latest lines. Once the step is over, the page
// asks for the rest up to its `end`.
http::Response log_tail(const PageRequest& request) {
  constexpr std::size_t kMost = kMebibyte / 8;
  Log log(history::log_path(request.run_folder(), request.number("job")),
          request.http_request.query.contains("end"));
  log.size = std::min(log.size, request.count_in_query("end", log.size));
  const auto asked = request.count_in_query("offset", 0);
  if (request.http_request.query.contains("step"))
    log.size = std::min(log.size, end_of_turn(request, asked));
  auto offset = std::max(asked, log.size - std::min(log.size, kMost));
  auto text = log.read(offset, kMost);
  Markup html;
  if (offset > asked) {
    const auto torn = text.find('\n') + 1;
    text.erase(0, torn);
    offset += torn;
    html.add(R"(<p class="cut">{} left out here. The raw log has it all.</p>)",
             output::format_size(offset - asked));
  }
  html += output::log_html(text, true);
  offset += text.size();
  html += output::unfinished_line_html(log.unfinished_line(offset));
  return json_answer(expr::Object{{"offset", offset}, {"html", html.source()}});
}

}  // namespace heddle::dashboard
