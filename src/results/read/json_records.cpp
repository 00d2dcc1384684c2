#include "results/read/json_records.h"

#include <algorithm>
#include <utility>

#include "results/benchmarks/benchmark_formats.h"
#include "results/benchmarks/google_benchmark.h"
#include "results/benchmarks/llama_bench.h"
#include "results/format/partial_json.h"
#include "results/format/report_text.h"
#include "results/tests/backend_ops.h"
#include "support/base/error.h"

namespace heddle::results {
namespace {

constexpr std::size_t kLongestRecord = std::size_t{256} * 1024;

/// Passes each JSON record to the reader for the tool that wrote it.
class Records {
 public:
  /// Returns false if the record has no known form.
  bool add(const expr::Value& record, protocol::Results& into) {
    if (BackendOps::is_record(record)) {
      ops_.add_record(record, into);
    } else if (record.object().find("avg_ts") != nullptr) {
      llama_bench_.add_record(record, into);
    } else if (record["reason"].string() == "benchmark-complete") {
      read_criterion_message(record, into);
    } else if (record["run_name"].is_string() && record["run_type"].is_string()) {
      rows_.add_record(record, into);
    } else {
      return record["reason"].is_string();
    }
    return true;
  }

  void end_list(protocol::Results& into) { rows_.finish(into); }

  /// Adds llama-bench's held figures to `into`. Complete records count even if the text is
  /// truncated or malformed.
  void release(protocol::Results& into) { llama_bench_.finish(into); }

  void finish(protocol::Results& into) {
    end_list(into);
    release(into);
    if (!ops_.empty()) ops_.finish(into);
  }

 private:
  BackendOps ops_;
  GoogleBenchmarkRows rows_;
  LlamaBenchRows llama_bench_;
};

/// Reads single-line records, and also the records of Google Benchmark and llama-bench, which have
/// a line for each key.
class PrintedJsonReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    const auto text = trim(without_test_number(line.text));
    if (!record_.empty()) {
      take_part(text, into);
    } else if ((text.starts_with('{') && text.size() > 1) || text.starts_with("[{")) {
      if (is_wanted(text)) parse(text, into);
    } else if ((text.starts_with("\"run_name\"") && contains(line.previous, "instance_index\"")) ||
               (text.starts_with("\"build_number\"") &&
                contains(line.previous, "\"build_commit\""))) {
      record_ = cat('{', text);
    }
  }

  [[nodiscard]] bool is_inside() const override { return !record_.empty(); }

  void finish(protocol::Results& into) override {
    if (!record_.empty()) parse(std::exchange(record_, {}), into);
    records_.finish(into);
  }

 private:
  static bool is_wanted(std::string_view text) {
    return contains(text, "\"case\"") || contains(text, "\"build_commit\"") ||
           contains(text, "\"benchmark-complete\"");
  }

  void take_part(std::string_view text, protocol::Results& into) {
    // Lines from standard error may come in between, so only lines that start with a key are kept.
    if (text.starts_with('"')) record_ += text;
    if (!text.starts_with('}') && record_.size() < kLongestRecord) return;
    parse(std::exchange(record_, {}) + '}', into);
    if (text == "}") records_.end_list(into);
  }

  void parse(std::string_view text, protocol::Results& into) {
    // An array that has a line for each record puts commas between them.
    const PartialJson json(text.ends_with("},") ? text.substr(0, text.size() - 1) : text, 0);
    if (json.is_whole()) {
      for (const auto& record : json.value().array()) records_.add(record, into);
      records_.add(json.value(), into);
    } else if (contains(text, "\"run_type\"") || contains(text, "\"model_type\"") ||
               contains(text, "\"backend\"") || contains(text, "\"benchmark-complete\"")) {
      into.findings.push_back(
          input_finding("unreadable", "the JSON of a test or benchmark is cut off or malformed"));
    }
  }

  Records records_;
  /// The text so far of a multi-line record that has not ended yet.
  std::string record_;
};

}  // namespace

void read_json_lines(const Document& document, protocol::Results& into) {
  constexpr int kMostFaults = 1000;
  Records records;
  std::string first_fault;
  int faults = 0;
  auto content = document.content;
  for (int number = 1; !content.empty() && faults < kMostFaults; ++number) {
    const auto line = content.substr(0, content.find('\n'));
    content.remove_prefix(std::min(line.size() + 1, content.size()));
    if (trim(line).empty()) continue;
    try {
      const PartialJson json(line, 0, number);
      json.check();
      if (!records.add(json.value(), into))
        throw Error(cat("line ", number, ": this is neither a test nor a benchmark"));
    } catch (const Error& error) {
      if (faults++ == 0) first_fault = error.what();
    }
  }
  records.release(into);
  if (faults > 0) throw Error(first_fault);
  records.finish(into);
}

void read_json_array(const Document& document, protocol::Results& into) {
  const PartialJson json(document.content, 1);
  Records records;
  std::size_t unknown = 0;
  for (const auto& record : json.value().array()) unknown += records.add(record, into) ? 0U : 1U;
  records.release(into);
  json.check();
  if (unknown > 0) throw Error(cat("it has ", count_of(unknown, "record"), " of no known form"));
  records.finish(into);
}

TextFormat printed_json_format() {
  return {{"\"case\"", "\"build_number\"", "\"run_name\"", "k-complete\""},
          make<PrintedJsonReader>};
}

}  // namespace heddle::results
