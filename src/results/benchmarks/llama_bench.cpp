#include "results/benchmarks/llama_bench.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "results/benchmarks/benchmark_formats.h"
#include "results/format/report_text.h"
#include "support/os/files.h"

namespace heddle::results {
namespace {

struct Setting {
  std::string_view key;
  std::string_view column;
  /// The default values in all versions of llama-bench, newest first, separated by spaces.
  std::string_view defaults;
};

constexpr auto kSettings = std::to_array<Setting>({
    {"n_gpu_layers", "ngl", "-1 99"},
    {"n_threads", "threads", ""},
    {"n_cpu_moe", "n_cpu_moe", "0"},
    {"cpu_mask", "cpu_mask", "0x0"},
    {"cpu_strict", "cpu_strict", "0"},
    {"poll", "poll", "50"},
    {"n_batch", "n_batch", "2048"},
    {"n_ubatch", "n_ubatch", "512"},
    {"type_k", "type_k", "f16"},
    {"type_v", "type_v", "f16"},
    {"main_gpu", "main_gpu", "0"},
    {"split_mode", "sm", "layer"},
    {"no_kv_offload", "nkvo", "0"},
    {"flash_attn", "fa", "-1 0"},
    {"devices", "dev", "auto"},
    {"tensor_split", "ts", "0.00"},
    {"tensor_buft_overrides", "ot", "none"},
    {"use_mmap", "mmap", "1"},
    {"use_direct_io", "dio", "0"},
    {"embeddings", "embd", "0"},
    {"no_op_offload", "nopo", "0"},
    {"no_host", "noh", "0"},
    {"load_mode", "lm", "auto mmap"},
    {"lazy_mode", "lazy_mode", "auto"},
    {"fit_target", "fitt", "0"},
    {"fit_min_ctx", "fitc", "0"},
});

/// The columns and JSON keys that are not settings, or that are already at the start of a name.
constexpr std::string_view kNoSettings =
    "model params backend test t/s build_commit build_number cpu_info gpu_info backends model_type "
    "model_size model_n_params n_prompt n_gen n_depth test_time avg_ns stddev_ns avg_ts stddev_ts "
    "samples_ns samples_ts";

/// Builds a row's name. Removes from `row.settings` the settings that go into the name, and those
/// that have their newest default value.
std::string llama_case_name(LlamaBenchRows::Row& row) {
  const bool on_cpu = contains(row.backend, "CPU") || contains(row.backend, "BLAS") ||
                      contains(row.backend, "ZenDNN");
  auto name = cat(row.model, '/', row.backend, '/', row.test);
  for (const auto& [key, column, defaults] : kSettings) {
    const auto latest = defaults.substr(0, defaults.find(' '));
    const auto value = lookup(row.settings, column);
    const bool is_default =
        among(value, column == "fa" && row.has_auto_attention ? latest : defaults);
    const bool is_named = !value.empty() && !is_default && column != (on_cpu ? "ngl" : "threads");
    if (is_named) name += cat(' ', column, '=', value);
    if (is_named || value == latest) row.settings.erase(std::string(column));
  }
  return name;
}

class LlamaBenchReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    const auto text = trim(without_test_number(line.text));
    if (text.starts_with("build: ")) columns_.clear();
    if (!text.starts_with('|') || text.starts_with("| --")) return;
    // An `-ot` pattern can contain "|", but not after a space.
    auto cells = split(replace_all(text.substr(1), " |", "\n"), '\n');
    for (auto& cell : cells) cell = std::string(trim(cell));
    if (has(cells, "model") && has(cells, "test") && has(cells, "t/s")) {
      columns_ = std::move(cells);
      has_auto_attention_ = contains(text, "|  fa |");  // the column has room for "-1"
      return;
    }
    if (columns_.empty()) return;
    if (cells.size() != columns_.size()) {
      into.findings.push_back(
          input_finding("unreadable", "a row of llama-bench's table is cut off or malformed"));
      return;
    }
    StringMap settings;
    for (std::size_t at = 0; at < cells.size(); ++at) settings[columns_[at]] = cells[at];
    const auto cell = [&](std::string_view column) { return lookup(settings, column); };
    // Old versions write "pp 512".
    const auto test = replace_all(replace_all(cell("test"), "pp ", "pp"), "tg ", "tg");
    rows_.add({cell("model"), cell("backend"), test, settings, has_auto_attention_,
               number_in(up_to(cell("t/s"), " "))},
              into);
  }

  [[nodiscard]] bool is_inside() const override { return !columns_.empty(); }
  void finish(protocol::Results& into) override { rows_.finish(into); }

 private:
  LlamaBenchRows rows_;
  Strings columns_;
  bool has_auto_attention_ = false;
};

}  // namespace

TextFormat llama_bench_format() {
  return {{" t/s |"}, make<LlamaBenchReader>};
}

void LlamaBenchRows::add(Row row, protocol::Results& into) {
  constexpr std::size_t kBytesOfAnEntry = 100;
  std::erase_if(row.settings, [](const auto& setting) {
    return setting.second.empty() || among(setting.first, kNoSettings);
  });
  auto name = llama_case_name(row);
  bytes_ += kBytesOfAnEntry + name.size();
  for (const auto& [column, value] : row.settings)
    bytes_ += kBytesOfAnEntry + column.size() + value.size();
  held_.push_back({std::move(name), std::move(row.settings), row.tokens_per_second});
  if (bytes_ > 16 * kMebibyte) finish(into);
}

void LlamaBenchRows::finish(protocol::Results& into) {
  struct SameNameRows {
    std::size_t rows = 0;
    /// The number of rows with this name that have each pair of column and value.
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> uses;
  };
  std::map<std::string_view, SameNameRows> by_name;
  for (const auto& row : held_) {
    auto& same_name = by_name[row.name];
    ++same_name.rows;
    for (const auto& [column, value] : row.settings) ++same_name.uses[{column, value}];
  }
  for (const auto& row : held_) {
    auto& same_name = by_name[row.name];
    auto name = row.name;
    for (const auto& [column, value] : row.settings) {
      if (same_name.uses[{column, value}] < same_name.rows) name += cat(' ', column, '=', value);
    }
    add_figure({"llama-bench", std::move(name), "tokens/s", row.tokens_per_second}, into);
  }
  *this = {};
}

void LlamaBenchRows::add_record(const expr::Value& record, protocol::Results& into) {
  const auto text_of = [&](std::string_view key) {
    const auto& value = record[key];
    return value.is_boolean() ? cat(value.truthy() ? 1 : 0) : value.to_string();
  };
  Strings parts;
  if (record["n_prompt"].truthy()) parts.push_back("pp" + text_of("n_prompt"));
  if (record["n_gen"].truthy()) parts.push_back("tg" + text_of("n_gen"));
  const auto depth = record["n_depth"].truthy() ? " @ d" + text_of("n_depth") : "";
  StringMap settings;
  for (const auto& [key, value] : record.object()) {
    const auto* known = std::ranges::find(kSettings, key, &Setting::key);
    settings[std::string(known == kSettings.end() ? key : known->column)] = text_of(key);
  }
  // The model's folder may differ from run to run.
  settings["model_filename"] = file_name(text_of("model_filename"));
  add({text_of("model_type"), text_of("backends"), join(parts, "+") + depth, std::move(settings),
       record["flash_attn"].is_number(), number_of(record["avg_ts"])},
      into);
}

}  // namespace heddle::results
