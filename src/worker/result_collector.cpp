#include "worker/result_collector.h"

#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/escapes.h"
#include "base/files.h"
#include "base/glob.h"
#include "results/identity.h"

namespace heddle::worker {
namespace {

// For each job. Findings count by family, so that a flood of warnings hides no sanitizer's.
constexpr std::size_t kMostFindings = 1000;
constexpr std::size_t kMostTests = 100'000;
constexpr std::size_t kMostFailedTests = 10'000;
constexpr std::size_t kMostBenchmarks = 20'000;

constexpr std::size_t kLongestText = 4096;
/// A frame from another host may have 8 MiB, and JSON can take six bytes for one.
constexpr std::size_t kEventBytes = std::size_t{512} * 1024;

/// Masks and then shortens every text in a record, and adds up their sizes.
struct Scrubber {
  const Secrets& secrets;
  std::size_t bytes = 0;

  template <typename Member>
  void operator()(std::string_view name, Member& member) {
    bytes += name.size();
    if constexpr (std::is_same_v<Member, std::string>) {
      // These are heddle's own words, on which gates depend.
      if (member.empty() || among(name, "family level status") || (name == "unit" && member == "s"))
        return;
      member = secrets.mask(member);
      if (has_controls(member)) member = secrets.mask(plain_text(member));
      if (member.size() > kLongestText) member = member.substr(0, kLongestText) + "...";
      bytes += member.size();
    } else if constexpr (std::is_same_v<Member, std::vector<protocol::StackFrame>>) {
      for (auto& frame : member) protocol::StackFrame::fields(frame, *this);
    }
  }
};

bool share_a_place(const protocol::Finding& a, const protocol::Finding& b) {
  return a.line > 0 && a.line == b.line && a.file == b.file &&
         (a.column == b.column || a.column == 0 || b.column == 0);
}

std::string version_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  return cat(status.st_ino, ' ', status.st_size, ' ', status.st_ctim.tv_sec, ' ',
             status.st_ctim.tv_nsec);
}

}  // namespace

bool ResultCollector::admit(std::string_view what, std::size_t most, Batch& batch) {
  const auto total = ++totals_[std::string(what)];
  if (total == most + 1) {
    batch.gathered.findings.push_back(results::input_finding(
        "too-many", cat("this job has more than ", most, ' ', what, "; the rest are left out")));
  }
  return total <= most;
}

void ResultCollector::gather(Batch& batch) {
  if (batch.fresh.empty()) return;
  auto fresh = std::exchange(batch.fresh, {});
  auto& all = batch.gathered;
  for (auto& finding : fresh.findings) {
    if (finding.family != protocol::kInput) {
      tree_.place(finding, directory_);
    } else if (finding.file.empty()) {
      finding.file = all.source;
    }
    auto key = results::fold_key(finding);
    if (const auto twin = batch.positions.find(key); twin != batch.positions.end()) {
      auto& count = all.findings[twin->second].count;
      count = static_cast<int>(std::min(1e9, static_cast<double>(count) + finding.count));
    } else if (admit(cat(batch.prefix, finding.family, ' ', finding.level, 's'), kMostFindings,
                     batch)) {
      batch.positions[std::move(key)] = all.findings.size();
      all.findings.push_back(std::move(finding));
    }
  }
  for (auto& test : fresh.tests) {
    const bool failed = test.status == "failed";
    if (!admit(failed ? "failed tests" : "tests", failed ? kMostFailedTests : kMostTests, batch))
      continue;
    if (!test.file.empty()) tree_.place(test, directory_);
    all.tests.push_back(std::move(test));
  }
  for (auto& figure : fresh.benchmarks) {
    if (admit("benchmarks", kMostBenchmarks, batch)) all.benchmarks.push_back(std::move(figure));
  }
  for (auto& tool : fresh.checked) {
    if (!has(all.checked, tool)) all.checked.push_back(std::move(tool));
  }
}

void ResultCollector::send(Batch batch) {
  gather(batch);
  auto& all = batch.gathered;
  protocol::Results event{.source = all.source, .checked = std::move(all.checked)};
  Scrubber scrub{log_.secrets()};
  const auto flush = [&] {
    if (!event.empty()) log_.report(std::exchange(event, {all.source}));
    scrub.bytes = 0;
  };
  const auto pass = [&]<typename Item>(std::vector<Item> protocol::Results::* list) {
    for (auto& item : all.*list) {
      Item::fields(item, scrub);
      (event.*list).push_back(std::move(item));
      if (scrub.bytes > kEventBytes) flush();
    }
  };
  pass(&protocol::Results::findings);
  pass(&protocol::Results::tests);
  pass(&protocol::Results::benchmarks);
  flush();
}

void ResultCollector::add_match(protocol::Finding finding) {
  matches_.fresh.findings.push_back(std::move(finding));
  gather(matches_);
}

void ResultCollector::report_output() {
  gather(output_);
  std::erase_if(matches_.gathered.findings, [&](const protocol::Finding& match) {
    return std::ranges::any_of(output_.gathered.findings,
                               [&](const auto& known) { return share_a_place(match, known); });
  });
  send(std::exchange(output_, {}));
  send(std::exchange(matches_, {.prefix = matches_.prefix}));
  directory_ = workspace_;
  tree_.forget();
}

void ResultCollector::report(protocol::Finding finding) {
  const auto source = finding.file;
  send({.fresh = {.findings = {std::move(finding)}}, .gathered = {source}});
}

void ResultCollector::read(const results::ResultFile& file) {
  Batch batch{.gathered = {file.path}};
  Masker masker(log_.secrets());
  results::read_result_file(
      file, batch.fresh,
      {[&](std::string_view text) { return masker.feed(text); }, [&] { gather(batch); }});
  send(std::move(batch));
}

void ResultCollector::note_leftovers() {
  if (!is_on() || spec_.result_globs.empty()) return;
  try {
    for (const auto& path : glob_files(spec_.result_globs, workspace_, false))
      leftovers_[path] = version_of(path);
  } catch (const Error&) {
    return;  // it is reported at the job's end
  }
}

void ResultCollector::read_named_files(bool job_succeeded) {
  const auto& patterns = spec_.result_globs;
  if (!is_on() || patterns.empty()) return;
  try {
    Strings stale;
    for (const auto& path : glob_files(patterns, workspace_, false)) {
      const auto shown = relative_path(path, workspace_);
      if (const auto noted = leftovers_.find(path);
          noted != leftovers_.end() && noted->second == version_of(path)) {
        stale.push_back(shown);
      } else {
        read(results::ResultFile::on_disk(path, shown));
      }
    }
    if (!stale.empty())
      report(results::input_finding(
          "stale", cat("left out ", stale[0],
                       stale.size() > 1 ? cat(" and ", stale.size() - 1, " more") : "",
                       ", which this job did not write")));
    for (const auto& pattern : job_succeeded ? patterns : Strings()) {
      if (!pattern.starts_with('!') && glob_files({pattern}, workspace_, false).empty())
        report(results::input_finding("no-files", cat("no file matches ", quote(pattern),
                                                      ", which \"results\" in heddle.yml names")));
    }
  } catch (const Error& error) {
    report(
        results::input_finding("unreadable", cat("cannot look for result files: ", error.what())));
  }
}

}  // namespace heddle::worker
