#include "results/read/file_formats.h"

#include <cmath>

#include "results/benchmarks/benchmark_formats.h"
#include "results/benchmarks/google_benchmark.h"
#include "results/benchmarks/llama_bench.h"
#include "results/findings/finding_formats.h"
#include "results/format/partial_json.h"
#include "results/format/xml.h"
#include "results/read/json_records.h"
#include "results/tests/test_formats.h"
#include "support/base/error.h"

namespace heddle::results {
namespace {

/// The limit on the length of an nvbench benchmark's name, which is copied for each of its states.
constexpr std::size_t kLongestName = 1024;

const expr::Array& benchmarks_in(const PartialJson& json) {
  const auto& list = json.value()["benchmarks"];
  if (json.is_whole() && json.value().object().find("benchmarks") == nullptr)
    throw Error("it has no \"benchmarks\"");
  return list.array();
}

/// Reads one state of a benchmark. The figure is the mean GPU time of a kernel that runs alone
/// (cold), or else the batch time, or else the CPU time.
void read_nvbench_state(const std::string& benchmark, const expr::Value& state,
                        protocol::Results& into) {
  auto name = cat(benchmark, '/', state["name"].string());
  if (state["is_skipped"].truthy()) {
    TestCollector("nvbench").add(
        {.name = name, .status = "skipped", .message = state["skip_reason"].string()}, into);
    return;
  }
  double seconds = std::nan("");
  for (const std::string_view tag :
       {"nv/cpu_only/time/cpu/mean", "nv/batch/time/gpu/mean", "nv/cold/time/gpu/mean"}) {
    for (const auto& summary : state["summaries"].array()) {
      for (const auto& datum : summary["data"].array()) {
        if (summary["tag"].string() == tag && datum["name"].string() == "value")
          seconds = number_of(datum["value"]);
      }
    }
  }
  add_figure({"nvbench", std::move(name), "s", seconds}, into);
}

void read_nvbench(const Document& document, protocol::Results& into) {
  const PartialJson json(document.content, 4);
  for (const auto& benchmark : benchmarks_in(json)) {
    const auto& name = benchmark["name"].string();
    if (name.size() > kLongestName)
      throw Error(cat("the name of a benchmark has more than ", kLongestName, " bytes"));
    for (const auto& state : benchmark["states"].array()) read_nvbench_state(name, state, into);
  }
  json.check();
  if (benchmarks_in(json).empty()) TestCollector("nvbench").add_no_tests(into);
}

void read_google_benchmark(const Document& document, protocol::Results& into) {
  const PartialJson json(document.content, 2);
  GoogleBenchmarkRows rows;
  for (const auto& record : benchmarks_in(json)) rows.add_record(record, into);
  rows.finish(into);
  json.check();
  if (benchmarks_in(json).empty()) TestCollector("google-benchmark").add_no_tests(into);
}

void read_llama_bench(const Document& document, protocol::Results& into) {
  const PartialJson json(document.content, 1);
  LlamaBenchRows rows;
  for (const auto& record : json.value().array()) rows.add_record(record, into);
  rows.finish(into);
  json.check();
}

/// Checks one of the other files in Criterion's folders, which add nothing to the estimates.
void check_criterion_detail(const Document& document, protocol::Results& /*into*/) {
  PartialJson(document.content, 0).check();
}

bool has_key(std::string_view text, std::string_view key) {
  return contains(text, cat('"', key, '"'));
}

/// Whether a line, which may be cut off, is a record that `read_json_lines` knows.
bool is_known_line(std::string_view line) {
  if (!line.starts_with('{')) return false;
  const bool is_cut = !line.ends_with('}');
  return has_key(line, "avg_ts") || has_key(line, "benchmark-complete") ||
         (is_cut && has_key(line, "build_commit") && has_key(line, "cpu_info")) ||
         (has_key(line, "case") && (has_key(line, "time_us") || has_key(line, "passed") ||
                                    (is_cut && has_key(line, "backend"))));
}

/// Whether `path`, which may start with "ARTIFACT: ", has the file name `name`.
bool is_called(std::string_view path, std::string_view name) {
  return path == name || path.ends_with(cat('/', name)) || path.ends_with(cat(": ", name));
}

/// A function that reads one format. The `reader_for` functions return null for an unknown format.
using DocumentReader = void (*)(const Document&, protocol::Results&);

DocumentReader reader_for_array(std::string_view path, std::string_view head) {
  if (is_called(path, "tukey.json")) return check_criterion_detail;
  const auto records = trim(head.substr(1));
  if (!records.starts_with('{')) return nullptr;
  if (has_key(head, "build_commit") && (has_key(head, "cpu_info") || has_key(head, "avg_ts")))
    return read_llama_bench;
  const bool is_cut = !contains(records, "}");
  const bool has_records =
      has_key(head, "case") &&
      (has_key(head, "time_us") || has_key(head, "passed") || (is_cut && has_key(head, "backend")));
  return has_records ? read_json_array : nullptr;
}

DocumentReader reader_for_json(std::string_view path, std::string_view head) {
  if (head.starts_with('[')) return reader_for_array(path, head);
  if (!head.starts_with('{')) return nullptr;
  if (has_key(head, "context") && (has_key(head, "num_cpus") || has_key(head, "real_time")))
    return read_google_benchmark;
  if ((has_key(head, "meta") && has_key(head, "nvbench")) ||
      (has_key(head, "benchmarks") && has_key(head, "states") && has_key(head, "summaries")))
    return read_nvbench;
  if (is_called(path, "estimates.json") && has_key(head, "mean")) return read_criterion_estimates;
  if ((is_called(path, "benchmark.json") && has_key(head, "group_id")) ||
      (is_called(path, "sample.json") && has_key(head, "iters")))
    return check_criterion_detail;
  // In a log, JSON lines are mixed with other text, and `TextReader` finds them.
  const auto lower = ascii_lower(path);
  if (!lower.ends_with("json") && !lower.ends_with(".jsonl")) return nullptr;
  for (const auto& line : words(head, "\n")) {
    if (is_known_line(line)) return read_json_lines;
  }
  return nullptr;
}

DocumentReader reader_for(std::string_view path, std::string_view head) {
  if (is_sanitizer_document(head)) return read_sanitizer_document;
  if (among(xml_root_name(head), "testsuite testsuites")) return read_junit;
  return reader_for_json(path, trim(head));
}

}  // namespace

bool is_known_document(std::string_view path, std::string_view head) {
  return reader_for(path, head) != nullptr;
}

void read_document(const Document& document, protocol::Results& into) {
  const auto read = reader_for(document.path, document.content.substr(0, std::size_t{128} * 1024));
  if (read == nullptr) throw Error("it is of no format that heddle knows");
  read(document, into);
}

}  // namespace heddle::results
