#include <fcntl.h>

#include <algorithm>

#include "output/html/html_pieces.h"
#include "output/html/html_sections.h"
#include "support/base/clock.h"
#include "support/os/files.h"

namespace heddle::output {
namespace {

/// The most bytes of log to show for one step and for all steps, if they failed and if they did
/// not.
constexpr std::size_t kMostOfFailed = kMebibyte / 8;
constexpr std::size_t kMostOfAllFailed = 2 * kMebibyte;
constexpr std::size_t kMostOfOther = kMebibyte / 32;
constexpr std::size_t kMostOfAllOthers = 2 * kMebibyte;

/// A step's part of a log, or what lies outside the steps.
struct Stretch {
  std::string name;
  history::LogPart log;
  /// The step's status; empty outside the steps.
  std::string_view status;
  std::string anchor;
  std::string aside;
  bool is_open = false;
  /// The step still runs, and the log ends with its output.
  bool is_growing = false;
  /// The step's number if other steps run beside it, or else 0.
  int overlapping_step = 0;

  [[nodiscard]] std::size_t requirement() const {
    return std::min(log.size(), is_open ? kMostOfFailed : kMostOfOther);
  }
};

Stretch stretch_of(const ReportedJob& job, std::size_t at, std::size_t log_size) {
  const auto& step = job.ran.steps[at];
  Stretch stretch{
      step.started.name, step.log.up_to(log_size),
      job.row.status() == history::Status::running ? name_of(job.row.shown_status()) : "lost",
      job.step_anchor(at)};
  stretch.is_open = !step.finished;
  if (!step.finished) {
    stretch.is_growing = job.row.status() == history::Status::running && job.ran.printing == at;
    if (std::ranges::count(job.ran.steps, false,
                           [](const auto& each) { return each.finished.has_value(); }) > 1)
      stretch.overlapping_step = step.number;
    return stretch;
  }
  const auto& end = *step.finished;
  stretch.status = name_of(end.outcome);
  stretch.is_open = end.outcome == protocol::Result::failure ||
                    (end.outcome == protocol::Result::cancelled && job.ran.finished.timed_out);
  if (end.outcome != end.conclusion) stretch.aside = "continue-on-error · ";
  if (!step.choice.empty()) stretch.aside = cat("paused, then ", step.choice, " · ");
  stretch.aside += step.started.runs ? format_duration(end.seconds) : "skipped";
  return stretch;
}

std::vector<Stretch> stretches_of(const ReportedJob& job) {
  const auto size = size_of_log(job.log);
  std::vector<Stretch> all;
  for (std::size_t at = 0; at < job.ran.steps.size(); ++at) {
    if (auto before = job.ran.steps[at].log_before.up_to(size); before.size() > 0) {
      const auto* first = job.ran.retried_after.empty() ? "Set-up" : "The first attempt";
      all.push_back({at == 0 ? first : "Between steps", std::move(before)});
    }
    all.push_back(stretch_of(job, at, size));
  }
  if (auto after = job.ran.log_after.up_to(size); after.size() > 0) {
    all.push_back({all.empty() ? "Output" : "Clean-up", std::move(after)});
    all.back().is_open = all.size() == 1 && job.row.status() != history::Status::success;
  }
  return all;
}

/// Returns the stretch's last line if it has no line end yet and is not too long to show, or else
/// "".
std::string unfinished_line(const Fd& log, const Stretch& stretch) {
  const auto size = std::min(stretch.log.size(), kMostOfOther);
  const auto last = stretch.log.read(log, stretch.log.size() - size, size);
  const auto line_end = last.rfind('\n');
  return line_end == std::string::npos && size == kMostOfOther ? "" : last.substr(line_end + 1);
}

/// Returns at most `most` bytes of the stretch: a quarter from its head and the rest from its tail.
Markup excerpt(const Fd& log, const Stretch& stretch, std::size_t most, const Markup& whole) {
  const auto size = stretch.log.size();
  if (size <= most) return log_html(stretch.log.read(log, 0, size), stretch.is_open);
  auto head = stretch.log.read(log, 0, most / 4);
  auto tail = stretch.log.read(log, size - (most - (most / 4)), most - (most / 4));
  if (const auto last = head.rfind('\n'); last != std::string::npos) head.resize(last + 1);
  if (const auto first = tail.find('\n'); first + 1 < tail.size()) tail.erase(0, first + 1);
  return fill(R"({}<p class="cut">{} left out here. {}</p>{})", log_html(head, false),
              format_size(size - head.size() - tail.size()), whole,
              log_html(tail, stretch.is_open));
}

/// Returns a note that says where to get a job's whole log.
Markup whole_log(const Contents& run, const ReportedJob& job) {
  if (!run.address.empty())
    return fill(R"(<a href="{}/jobs/{}/log">The raw log</a> has it all.)", run.address, job.number);
  return fill("<code>heddle logs {} {}</code> prints it all.", run.view.started.run,
              shell_quote(job.row.added.name));
}

/// Returns the attributes with which the page's script follows a growing log. They describe the
/// stretch's latest range, so the script starts afresh when the step goes on in a new range.
Markup continuation(const Contents& run, const ReportedJob& job, const Stretch& stretch) {
  if (run.address.empty() || stretch.status.empty()) return {};
  const auto [begin, end] = stretch.log.ranges.back();
  if (!stretch.is_growing) return fill(R"( data-begin="{}" data-end="{}")", begin, end);
  return fill(R"( data-begin="{}" data-follow="{}/jobs/{}/tail" data-offset="{}"{})", begin,
              run.address, job.number, end,
              fill_if(R"( data-step="{}")",
                      stretch.overlapping_step == 0 ? "" : cat(stretch.overlapping_step)));
}

Markup stretch_html(const Stretch& stretch, const Markup& text, const Markup& attributes,
                    bool is_followed) {
  const auto title = fill(
      R"({}<span class="what">{}</span><span class="aside">{}</span>)",
      stretch.status.empty() ? fill(R"(<span class="icon"></span>)") : status_icon(stretch.status),
      brief(stretch.name), stretch.aside);
  const auto id = fill_if(R"( id="{}")", stretch.anchor);
  if (text.empty() && !is_followed) return fill(R"(<p class="step"{}>{}</p>)", id, title);
  // A link unfolds only the elements around its target, so the id is inside the <details>.
  return fill(
      R"(<details class="step"{}><summary>{}</summary><div class="log"{}{}><div>{}</div></div>)"
      "</details>\n",
      stretch.is_open ? " open" : "", title, id, attributes, text);
}

Markup job_notes(const Contents& run, const ReportedJob& job) {
  const auto& row = job.row;
  Strings notes;
  if (row.kept && &job.ran == &row)
    notes.push_back(cat("Run ", row.kept->run, ", which had its steps and log, is gone."));
  if (!row.added.labels.empty()) notes.push_back("runs-on: " + join(row.added.labels));
  if (!row.added.environment.empty()) {
    const auto* answer = row.approval && row.approval->approved ? " (approved)" : " (rejected)";
    notes.push_back(cat("environment: ", row.added.environment, row.approval ? answer : ""));
  }
  if (row.lease) notes.push_back(cat(join(row.lease->gpus), ' ', row.lease->model));
  for (const auto& step : job.ran.left_out) notes.push_back("skipped on request: " + step.name);
  if (row.judged && job.results.benchmarks.empty())
    notes.insert(notes.end(), row.judged->notes.begin(), row.judged->notes.end());
  notes.push_back(place_of(row.added.file, row.added.line));
  const auto raw =
      run.address.empty() || size_of_log(job.log) == 0
          ? Markup()
          : fill(R"( · <a href="{}/jobs/{}/log">Raw log</a>)", run.address, job.number);
  return fill(R"(<p class="note">{}{}</p>)", brief(join(notes, " · "), 2000), raw);
}

}  // namespace

Markup logs_html(const Contents& run) {
  std::vector<std::vector<Stretch>> stretches;
  std::vector<std::size_t> failed;
  std::vector<std::size_t> others;
  for (const auto& job : run.jobs) {
    for (const auto& stretch : stretches.emplace_back(stretches_of(job)))
      (stretch.is_open ? failed : others).push_back(stretch.requirement());
  }
  const Allowance for_failed(kMostOfAllFailed, std::move(failed));
  const Allowance for_others(kMostOfAllOthers, std::move(others));

  Markup out;
  for (std::size_t at = 0; at < run.jobs.size(); ++at) {
    const auto& job = run.jobs[at];
    const Fd log(::open(job.log.c_str(), O_RDONLY | O_CLOEXEC));
    const auto whole = whole_log(run, job);
    Markup steps;
    for (auto& stretch : stretches[at]) {
      const auto most = (stretch.is_open ? for_failed : for_others).grant(stretch.requirement());
      const bool is_followed = !run.address.empty() && stretch.is_growing;
      const auto unfinished = is_followed ? unfinished_line(log, stretch) : "";
      if (is_followed)
        stretch.log = stretch.log.up_to(stretch.log.ranges.back().end - unfinished.size());
      steps += stretch_html(
          stretch,
          fill("{}{}", excerpt(log, stretch, most, whole), unfinished_line_html(unfinished)),
          continuation(run, job, stretch), is_followed);
    }
    const auto time = job.duration();
    const bool is_open =
        run.jobs.size() == 1 || std::ranges::any_of(stretches[at], &Stretch::is_open);
    out.add(
        R"(<details class="card job"{}><summary>{}<span class="what"><b>{}</b> <small>{}</small>)"
        R"(</span><span class="aside">{}</span></summary><div id="{}">{}{}</div></details>)"
        "\n",
        is_open ? " open" : "", status_icon(job.icon_status()), brief(job.row.title),
        brief(job.remarks(), 500), time.empty() ? name_of(job.row.shown_status()) : time,
        job.anchor(), steps, job_notes(run, job));
  }
  return out;
}

}  // namespace heddle::output
