#include "report/health_report.h"

#include <algorithm>
#include <array>

#include "expr/json.h"
#include "report/gpu_list.h"

namespace heddle::report {
namespace {

using fleet::Finding;

struct Look {
  std::string_view name;
  Tone tone;
};

const Look& look_of(Finding::Level level) {
  static constexpr auto kLooks =
      std::to_array<Look>({{"ok", Tone::good}, {"warning", Tone::caution}, {"fault", Tone::bad}});
  return kLooks.at(static_cast<std::size_t>(level));
}

}  // namespace

std::string checkup_text(const fleet::Checkup& checkup, const Palette& paint) {
  constexpr std::size_t kLevelWidth = 9;
  std::size_t width = 0;
  for (const auto& finding : checkup.findings) width = std::max(width, finding.topic.size() + 2);
  auto out = paint(Tone::strong, "Host " + checkup.host) + '\n';
  for (const auto& finding : checkup.findings) {
    const auto& look = look_of(finding.level);
    out += cat("  ", paint(look.tone, padded(look.name, kLevelWidth)), padded(finding.topic, width),
               printable(finding.text), '\n');
    if (!finding.remedy.empty())
      out += cat(padded("", 2 + kLevelWidth + width), "remedy: ", printable(finding.remedy), '\n');
  }
  return cat(out, count_of(checkup.count(Finding::Level::fault), "fault"), " and ",
             count_of(checkup.count(Finding::Level::warning), "warning"), ".\n");
}

std::string checkup_json(const fleet::Checkup& checkup) {
  expr::Array checks;
  for (const auto& finding : checkup.findings) {
    checks.emplace_back(
        expr::Object{{"topic", finding.topic},
                     {"status", look_of(finding.level).name},
                     {"text", finding.text},
                     {"remedy", finding.remedy.empty() ? expr::Value() : finding.remedy}});
  }
  const expr::Value entry = expr::Object{
      {"host", checkup.host}, {"checks", std::move(checks)}, {"gpus", gpu_data(checkup.gpus)}};
  return expr::to_pretty_json(expr::Object{{"healthy", checkup.count(Finding::Level::fault) == 0},
                                           {"hosts", expr::Array{entry}}}) +
         '\n';
}

}  // namespace heddle::report
