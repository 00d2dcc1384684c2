#include "output/terminal/health_report.h"

#include <algorithm>

#include "workflow/expr/json.h"

namespace heddle::output {
namespace {

using Level = hosts::CheckResult::Level;

Tone tone_of_level(Level level) {
  if (level == Level::ok) return Tone::good;
  return level == Level::warning ? Tone::caution : Tone::bad;
}

std::size_t count(const Checkups& checkups, Level level) {
  std::size_t total = 0;
  for (const auto& checkup : checkups) total += checkup.count(level);
  return total;
}

std::string host_text(const hosts::Checkup& checkup, const Palette& paint) {
  constexpr std::size_t kLevelWidth = 9;
  constexpr std::size_t kWidestTopic = 40;
  std::size_t width = 0;
  for (const auto& finding : checkup.findings)
    width = std::max(width, std::min(finding.topic.size(), kWidestTopic) + 2);
  auto out = paint(Tone::strong, "Host " + printable(checkup.host)) + '\n';
  for (const auto& finding : checkup.findings) {
    out +=
        cat("  ", paint(tone_of_level(finding.level), padded(name_of(finding.level), kLevelWidth)),
            padded(printable(finding.topic) + "  ", width), printable(finding.text), '\n');
    if (!finding.remedy.empty())
      out += cat(padded("", 2 + kLevelWidth + width), "remedy: ", printable(finding.remedy), '\n');
  }
  return out;
}

expr::Value host_data(const hosts::Checkup& checkup) {
  expr::Array checks;
  for (const auto& finding : checkup.findings) {
    checks.emplace_back(
        expr::Object{{"topic", finding.topic},
                     {"status", name_of(finding.level)},
                     {"text", finding.text},
                     {"remedy", finding.remedy.empty() ? expr::Value() : finding.remedy}});
  }
  return expr::Object{
      {"host", checkup.host}, {"checks", std::move(checks)}, {"gpus", checkup.gpus}};
}

}  // namespace

bool is_healthy(const Checkups& checkups) {
  return count(checkups, Level::fault) == 0;
}

std::string checkup_text(const Checkups& checkups, const Palette& paint) {
  std::string out;
  for (const auto& checkup : checkups) out += host_text(checkup, paint);
  return cat(out, count_of(count(checkups, Level::fault), "fault"), " and ",
             count_of(count(checkups, Level::warning), "warning"), ".\n");
}

std::string checkup_json(const Checkups& checkups) {
  expr::Array hosts;
  for (const auto& checkup : checkups) hosts.push_back(host_data(checkup));
  return expr::to_pretty_json(
             expr::Object{{"healthy", is_healthy(checkups)}, {"hosts", std::move(hosts)}}) +
         '\n';
}

}  // namespace heddle::output
