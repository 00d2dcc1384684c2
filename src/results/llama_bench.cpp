#include <algorithm>
#include <array>

#include "results/result_file.h"
#include "results/test_readers.h"

namespace heddle::results {
namespace {

struct Setting {
  std::string_view key;
  std::string_view column;
  /// Those of every version, separated by spaces.
  std::string_view defaults;
};

constexpr std::array<Setting, 22> kSettings = {{
    {"n_gpu_layers", "ngl", "99 -1"},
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
    {"flash_attn", "fa", "0 -1"},
    {"devices", "dev", "auto"},
    {"tensor_split", "ts", "0.00"},
    {"tensor_buft_overrides", "ot", "none"},
    {"use_mmap", "mmap", "1"},
    {"use_direct_io", "dio", "0"},
    {"embeddings", "embd", "0"},
    {"no_op_offload", "nopo", "0"},
    {"no_host", "noh", "0"},
}};

/// A result has no name, and the table leaves out the settings that JSON always has. So the name
/// has what both tell: the model, the backend, the test, and the settings that are not defaults.
std::string llama_case_name(const std::string& model, const std::string& backend,
                            const std::string& test,
                            const std::function<std::string(const Setting&)>& value_of) {
  const bool on_cpu = contains(backend, "CPU") || contains(backend, "BLAS");
  auto name = cat(model, '/', backend, '/', test);
  for (const auto& setting : kSettings) {
    if (setting.column == (on_cpu ? "ngl" : "threads")) continue;
    const auto value = value_of(setting);
    if (!value.empty() && !among(value, setting.defaults))
      name += cat(' ', setting.column, '=', value);
  }
  return name;
}

class LlamaBenchReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    const auto text = trim(without_test_number(line.text));
    if (text.starts_with("build: ")) columns_.clear();
    if (!text.starts_with('|') || text.starts_with("| --")) return;
    auto cells = split(text.substr(1), '|');
    for (auto& cell : cells) cell = std::string(trim(cell));
    if (has(cells, "model") && has(cells, "test") && has(cells, "t/s")) {
      columns_ = std::move(cells);
      return;
    }
    if (columns_.empty()) return;
    if (cells.size() != columns_.size()) {
      into.findings.push_back(
          input_finding("unreadable", "a row of llama-bench's table is cut off or malformed"));
      return;
    }
    const auto cell = [&](std::string_view column) {
      const auto at = std::ranges::find(columns_, column);
      return at == columns_.end() ? "" : cells[static_cast<std::size_t>(at - columns_.begin())];
    };
    // Old versions write "pp 512".
    const auto test = replace_all(replace_all(cell("test"), "pp ", "pp"), "tg ", "tg");
    const auto rate = cell("t/s");
    add_figure({"llama-bench",
                llama_case_name(cell("model"), cell("backend"), test,
                                [&](const Setting& setting) { return cell(setting.column); }),
                "tokens/s", number_in(rate.substr(0, rate.find(' ')))},
               into);
  }

  [[nodiscard]] bool is_inside() const override { return !columns_.empty(); }
  void finish(protocol::Results& /*into*/) override {}

 private:
  Strings columns_;
};

}  // namespace

TextFormat llama_bench_format() {
  return {{" t/s |"}, make<LlamaBenchReader>};
}

void read_llama_bench_record(const expr::Value& record, protocol::Results& into) {
  const auto text_of = [&](std::string_view key) {
    const auto& value = record[key];
    return value.is_boolean() ? cat(value.truthy() ? 1 : 0) : value.to_string();
  };
  Strings parts;
  if (record["n_prompt"].truthy()) parts.push_back("pp" + text_of("n_prompt"));
  if (record["n_gen"].truthy()) parts.push_back("tg" + text_of("n_gen"));
  const auto depth = record["n_depth"].truthy() ? " @ d" + text_of("n_depth") : "";
  add_figure({"llama-bench",
              llama_case_name(text_of("model_type"), text_of("backends"), join(parts, "+") + depth,
                              [&](const Setting& setting) { return text_of(setting.key); }),
              "tokens/s", number_of(record["avg_ts"])},
             into);
}

}  // namespace heddle::results
