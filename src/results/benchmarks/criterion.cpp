#include <cmath>

#include "results/benchmarks/benchmark_formats.h"
#include "results/benchmarks/benchmark_units.h"
#include "results/format/partial_json.h"
#include "support/os/files.h"

// The readers of Criterion's output. The figure is the estimate that Criterion prints and calls
// "typical": the slope if there is one, and otherwise the mean.
namespace heddle::results {
namespace {

void add_estimate(std::string_view name, double estimate, std::string_view unit,
                  protocol::Results& into) {
  protocol::Measurement figure{"criterion", std::string(name), std::string(unit), estimate};
  if (const auto seconds = in_seconds(estimate, unit)) {
    figure.unit = "s";
    figure.value = *seconds;
  } else if (!is_higher_better(unit).has_value()) {
    figure.value = std::nan("");
  }
  add_figure(std::move(figure), into);
}

/// Reads "test NAME ... bench:   26,251 ns/iter (+/- 310)", which `--output-format bencher` and
/// Rust's own harness print. The line gives the median, which is not Criterion's usual figure, so
/// it is recorded under the tool "bencher".
void take_bencher_line(std::string_view text, protocol::Results& into) {
  constexpr std::string_view kMarker = " ... bench: ";
  const auto at = text.rfind(kMarker);
  if (!text.starts_with("test ") || at == std::string_view::npos) return;
  const auto parts = words(text.substr(at + kMarker.size()));
  if (parts.size() < 2 || parts[1] != "ns/iter") return;
  const auto name = trim(without_prefix(text.substr(0, at), "test"));
  add_figure({"bencher", std::string(name), "s", number_in(replace_all(parts[0], ",", "")) / 1e9},
             into);
}

/// Reads "NAME   time:   [26.029 µs 26.251 µs 26.505 µs]". A long name stands alone on the previous
/// line.
class CriterionReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    take_bencher_line(line.text, into);
    constexpr std::string_view kMarker = " time:   [";
    const auto at = line.text.rfind(kMarker);
    if (at == std::string_view::npos) return;
    const auto parts = words(line.text.substr(at + kMarker.size()), " ]");
    // Criterion prints the change since its last run in the same form, as percentages.
    if (parts.size() != 6 || parts[0].ends_with('%')) return;
    const auto name = trim(line.text.substr(0, at));
    add_estimate(name.empty() ? trim(line.previous) : name, number_in(parts[2]), parts[3], into);
  }
};

/// Names a benchmark that has no benchmark.json after the folders between "criterion" and "new".
std::string_view name_by_folder(std::string_view path) {
  auto name = path.substr(0, path.rfind('/'));
  if (name.ends_with("/new")) name.remove_suffix(4);
  for (const std::string_view lead : {": ", "criterion/"}) {
    if (const auto at = name.find(lead); at != std::string_view::npos)
      name.remove_prefix(at + lead.size());
  }
  return name;
}

}  // namespace

TextFormat criterion_format() {
  return {{"me:   [", " bench: "}, make<CriterionReader>};
}

void read_criterion_message(const expr::Value& message, protocol::Results& into) {
  const auto& typical = message["typical"];
  add_estimate(message["id"].string(), number_of(typical["estimate"]), typical["unit"].string(),
               into);
}

void read_criterion_estimates(const Document& document, protocol::Results& into) {
  const PartialJson json(document.content, 0);
  json.check();
  const auto sibling = [&](std::string_view name) {
    return document.sibling ? document.sibling(name) : std::nullopt;
  };
  // The folders beside "new" hold the baselines and the change, in files of the same name and
  // format. Those files are skipped.
  const auto folder = file_name(parent_path(replace_all(document.path, ": ", "/")));
  if (folder != "new" && (among(folder, "base change") || sibling("../new/estimates.json"))) return;

  std::string name(name_by_folder(document.path));
  if (const auto text = sibling("benchmark.json")) {
    const PartialJson about(*text, 0);
    if (about.value()["title"].is_string()) {
      name = about.value()["title"].string();
    } else if (about.value()["full_id"].is_string()) {
      name = about.value()["full_id"].string();
    }
  }
  const auto& estimates = json.value();
  const auto& typical = estimates[estimates["slope"].is_object() ? "slope" : "mean"];
  add_estimate(name, number_of(typical["point_estimate"]), "ns", into);
}

}  // namespace heddle::results
