#include "results/benchmarks/google_benchmark.h"

#include <cmath>

#include "results/benchmarks/benchmark_formats.h"

namespace heddle::results {
namespace {

constexpr std::string_view kGoogleBenchmark = "google-benchmark";
constexpr std::size_t kMostBytes = std::size_t{4} << 20U;

/// Records a failed or skipped benchmark as a test, because the program exits with 0 even if a
/// benchmark has failed.
void add_unmeasured(std::string_view name, std::string status, std::string_view message,
                    protocol::Results& into) {
  TestCollector(kGoogleBenchmark)
      .add(
          {.name = std::string(name), .status = std::move(status), .message = std::string(message)},
          into);
}

class GoogleBenchmarkReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    const auto text = without_test_number(line.text);
    if (text.starts_with("Benchmark ") && contains(text, " Time ") && contains(text, " CPU ")) {
      finish(into);
      inside_ = true;
    } else if (text.starts_with("Failed to match any benchmarks against regex")) {
      TestCollector(kGoogleBenchmark).add_no_tests(into);
    } else if (inside_ && !take_unmeasured(text, into)) {
      take_row(text, into);
    }
  }

  /// The table has no end marker, so the reader stays active after the first heading.
  [[nodiscard]] bool is_inside() const override { return inside_; }

  void finish(protocol::Results& into) override {
    release_mean(into);
    aggregated_ = {};
    rows_.finish(into);
  }

 private:
  struct Row {
    std::string name;
    double seconds = 0;
    std::string count;
  };

  static bool take_unmeasured(std::string_view text, protocol::Results& into) {
    for (const auto& [marker, status] :
         {std::pair<std::string_view, const char*>(" ERROR OCCURRED: '", "failed"),
          {" SKIPPED: '", "skipped"}}) {
      const auto at = text.find(marker);
      if (at == std::string_view::npos) continue;
      const auto message = text.substr(at + marker.size());
      add_unmeasured(trim(text.substr(0, at)), status, message.substr(0, message.rfind('\'')),
                     into);
      return true;
    }
    return false;
  }

  /// Reads "NAME  2000 us  9.20 us  3 COUNTERS", where the name can have spaces.
  void take_row(std::string_view text, protocol::Results& into) {
    if (!contains(text, "s   ")) return;
    const auto parts = words(text);
    for (std::size_t at = 1; at + 4 < parts.size(); ++at) {
      const auto seconds = in_seconds(number_in(parts[at]), parts[at + 1]);
      if (!seconds || parts[at + 3] != parts[at + 1] || !all_digits(parts[at + 4])) continue;
      add_row({join({parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(at)}, " "),
               *seconds, parts[at + 4]},
              into);
      return;
    }
  }

  /// Separates aggregates from benchmarks whose own name ends in "_mean". Aggregates begin with the
  /// rows "NAME_mean" and "NAME_median", and all show the number of repetitions in the iterations
  /// column.
  void add_row(Row row, protocol::Results& into) {
    if (mean_ && mean_->count == row.count) {
      const auto stem = mean_->name.substr(0, mean_->name.size() - 5);
      if (row.name == stem + "_median") {
        rows_.add_time(stem, "median", row.seconds, into);
        aggregated_ = {stem + '_', 0, row.count};
        mean_.reset();
        return;
      }
    }
    if (row.count == aggregated_.count && row.name.starts_with(aggregated_.name) &&
        !row.name.ends_with("_mean"))
      return;
    aggregated_ = {};
    release_mean(into);
    if (row.name.ends_with("_mean")) {
      mean_ = std::move(row);
    } else {
      rows_.add_time(row.name, "", row.seconds, into);
    }
  }

  void release_mean(protocol::Results& into) {
    if (mean_) rows_.add_time(mean_->name, "", mean_->seconds, into);
    mean_.reset();
  }

  GoogleBenchmarkRows rows_;
  /// The previous row, held back if its name ends in "_mean" and so may begin the aggregates.
  std::optional<Row> mean_;
  /// The name prefix and the repetition count of the aggregates that are being listed.
  Row aggregated_;
  bool inside_ = false;
};

}  // namespace

void GoogleBenchmarkRows::add_record(const expr::Value& record, protocol::Results& into) {
  const auto& name = record[record["run_name"].is_string() ? "run_name" : "name"].string();
  if (record["error_occurred"].truthy()) {
    add_unmeasured(name, "failed", record["error_message"].string(), into);
  } else if (record["skipped"].is_boolean() && record["skipped"].truthy()) {
    add_unmeasured(name, "skipped", record["skip_message"].string(), into);
  } else {
    const auto seconds = in_seconds(number_of(record["real_time"]), record["time_unit"].string());
    add_time(name, record["aggregate_name"].string(), seconds.value_or(std::nan("")), into);
  }
}

void GoogleBenchmarkRows::add_time(const std::string& name, std::string_view aggregate,
                                   double seconds, protocol::Results& into) {
  if (!aggregate.empty() && aggregate != "median") return;
  if (bytes_ > kMostBytes) finish(into);
  const auto [entry, is_new] = times_.try_emplace(name);
  if (is_new) order_.push_back(name);
  bytes_ += name.size() + sizeof(Times);
  (aggregate.empty() ? entry->second.runs : entry->second.medians).push_back(seconds);
}

void GoogleBenchmarkRows::finish(protocol::Results& into) {
  for (const auto& name : order_) {
    const auto& [runs, medians] = times_[name];
    // Repetitions always have a median, so several runs without one are different benchmarks with
    // the same name.
    for (const double seconds : medians.empty() ? runs : medians)
      add_figure({std::string(kGoogleBenchmark), name, "s", seconds}, into);
  }
  *this = {};
}

TextFormat google_benchmark_format() {
  return {{"CPU   Iterations", "any benchmarks against"}, make<GoogleBenchmarkReader>};
}

}  // namespace heddle::results
