#include "job/log/result_masker.h"

#include "support/base/escapes.h"

namespace heddle::job {
namespace {

constexpr std::size_t kLongestText = 4096;
/// The names of a record's members, and its numbers.
constexpr std::size_t kRecordBytes = 100;

void shorten(std::string& text) {
  if (text.size() > kLongestText) text = text.substr(0, kLongestText) + "...";
}

}  // namespace

void ResultMasker::mask_text(std::string& text) const {
  if (text.empty()) return;
  text = log_.mask_excerpt(has_controls(text) ? plain_text(text) : text);
  shorten(text);
}

void ResultMasker::mask_name(std::string& name) {
  const auto original = name;
  mask_text(name);
  if (contains(name, "***")) name = names_.numbered(name, original);
}

std::size_t ResultMasker::mask(protocol::Finding& finding) const {
  if (finding.family == protocol::kSanitizer && finding.kind != protocol::kNotChecked) {
    // The kind is one of a few words, which the sanitizer itself may have chosen.
    finding.kind = log_.fragments().mask(finding.kind);
  } else if (finding.family == protocol::kDiagnostic && finding.kind != finding.level) {
    mask_text(finding.kind);
  }
  shorten(finding.tool);
  mask_text(finding.message);
  mask_text(finding.file);
  if (finding.family != protocol::kInput) mask_text(finding.details);
  auto bytes = kRecordBytes + finding.tool.size() + finding.kind.size() + finding.message.size() +
               finding.file.size() + finding.details.size();
  for (auto& frame : finding.stack) {
    for (auto* text : {&frame.function, &frame.file, &frame.module}) mask_text(*text);
    bytes += kRecordBytes + frame.function.size() + frame.file.size() + frame.module.size();
  }
  return bytes;
}

std::size_t ResultMasker::mask(protocol::TestCase& test) {
  mask_name(test.name);
  mask_text(test.message);
  mask_text(test.file);
  return kRecordBytes + test.name.size() + test.message.size() + test.file.size();
}

std::size_t ResultMasker::mask(protocol::Measurement& figure) {
  mask_name(figure.name);
  // A unit says which way is worse. Only Criterion's can have free text, beside its "/s" or "s/".
  if (figure.tool == "criterion" && figure.unit.ends_with("/s")) {
    figure.unit.resize(figure.unit.size() - 2);
    mask_text(figure.unit);
    figure.unit += "/s";
  } else if (figure.tool == "criterion" && figure.unit.starts_with("s/")) {
    figure.unit.erase(0, 2);
    mask_text(figure.unit);
    figure.unit.insert(0, "s/");
  }
  return kRecordBytes + figure.name.size() + figure.unit.size();
}

}  // namespace heddle::job
