#include "output/terminal/check_report.h"

#include <algorithm>

#include "output/terminal/sarif.h"
#include "support/base/text.h"
#include "workflow/expr/json.h"
#include "workflow/lint/rules.h"

namespace heddle::output {
namespace {

using expr::Array;
using expr::Object;
using expr::Value;
using workflow::Diagnostic;
using workflow::Severity;

std::string_view level_of(const Diagnostic& each) {
  return each.severity == Severity::error ? "error" : "warning";
}

std::string full_message(const Diagnostic& each) {
  return each.hint.empty() ? each.message : cat(each.message, "; ", each.hint);
}

std::string command_escaped(std::string_view text, bool is_property) {
  const auto data =
      replace_all(replace_all(replace_all(text, "%", "%25"), "\r", "%0D"), "\n", "%0A");
  return is_property ? replace_all(replace_all(data, ":", "%3A"), ",", "%2C") : data;
}

Value sarif_result(const Diagnostic& each) {
  const auto& at = each.position;
  return Object{{"ruleId", each.rule},
                {"level", level_of(each)},
                {"message", Object{{"text", full_message(each)}}},
                {"locations", Array{sarif_location(each.source->name, at.line, at.column)}}};
}

}  // namespace

std::size_t CheckReport::count(Severity severity) const {
  return static_cast<std::size_t>(std::ranges::count(diagnostics, severity, &Diagnostic::severity));
}

std::string CheckReport::text(const Palette& paint) const {
  std::string out;
  for (const auto& each : diagnostics) {
    auto shown = each.render();
    const auto label = cat(' ', level_of(each), ':');
    out +=
        shown.replace(shown.find(label), label.size(),
                      paint(each.severity == Severity::error ? Tone::bad : Tone::caution, label));
  }
  if (diagnostics.empty()) return cat("No problems in ", count_of(files, "file"), ".\n");
  return cat(out, count_of(count(Severity::error), "error"), " and ",
             count_of(count(Severity::warning), "warning"), " in ", count_of(files, "file"), ".\n");
}

std::string CheckReport::json() const {
  Array all;
  for (const auto& each : diagnostics) {
    all.emplace_back(Object{{"file", each.source->name},
                            {"line", each.position.line},
                            {"column", each.position.column},
                            {"severity", level_of(each)},
                            {"rule", each.rule},
                            {"message", each.message},
                            {"hint", each.hint}});
  }
  return expr::to_pretty_json(Object{{"files", files},
                                     {"errors", count(Severity::error)},
                                     {"warnings", count(Severity::warning)},
                                     {"diagnostics", std::move(all)}}) +
         '\n';
}

std::string CheckReport::sarif(std::string_view version) const {
  Array rules;
  for (const auto& rule : lint::all_rules())
    rules.emplace_back(
        Object{{"id", rule.name}, {"shortDescription", Object{{"text", rule.summary}}}});
  Array results;
  for (const auto& each : diagnostics) results.push_back(sarif_result(each));
  return sarif_log(version, std::move(rules), std::move(results));
}

std::string CheckReport::github() const {
  std::string out;
  for (const auto& each : diagnostics) {
    out += cat("::", level_of(each), " file=", command_escaped(each.source->name, true),
               ",line=", each.position.line, ",col=", each.position.column, ",title=", each.rule,
               "::", command_escaped(full_message(each), false), '\n');
  }
  return out;
}

}  // namespace heddle::output
