#include "workflow/model/diagnostics.h"

#include <algorithm>
#include <tuple>

#include "support/base/unicode.h"
#include "support/os/files.h"

namespace heddle::workflow {
namespace {

constexpr std::size_t kMaxFileSize = kMebibyte;
constexpr std::size_t kLongestShownLine = 240;

auto sort_key(const Diagnostic& each) {
  return std::tie(each.source->name, each.position.line, each.position.column, each.message);
}

}  // namespace

SourceFile::SourceFile(std::string name, std::string text)
    : name(std::move(name)), text(std::move(text)) {
  int passed = 0;
  for (auto end = this->text.find('\n'); end != kNotFound; end = this->text.find('\n', end + 1)) {
    if (++passed % kLinesPerMark == 0) marks_.push_back(end + 1);
  }
}

std::string_view SourceFile::line(int number) const {
  const int before = std::max(number, 1) - 1;
  const auto mark = static_cast<std::size_t>(before / kLinesPerMark);
  if (mark >= marks_.size()) return {};
  auto rest = std::string_view(text).substr(marks_[mark]);
  for (int skipped = before % kLinesPerMark; skipped > 0; --skipped) {
    const auto end = rest.find('\n');
    if (end == std::string_view::npos) return {};
    rest.remove_prefix(end + 1);
  }
  return rest.substr(0, rest.find('\n'));
}

SourcePtr read_source(const std::string& path, std::string name) {
  return std::make_shared<const SourceFile>(std::move(name), read_text_file(path, kMaxFileSize));
}

std::string locate(std::string_view file, Position position) {
  return cat(printable(file), ':', position.line, ':', position.column);
}

std::string Diagnostic::render() const {
  auto out = cat(locate(source->name, position),
                 severity == Severity::error ? ": error: " : ": warning: ", message,
                 hint.empty() ? "" : "; ", hint, " [", rule, "]\n");
  const auto written = source->line(position.line);
  if (written.size() > kLongestShownLine || trim(written).empty()) return out;
  std::string line(written);
  std::ranges::replace_if(line, [](char c) { return static_cast<unsigned char>(c) < 0x20; }, ' ');
  const auto number = cat("  ", position.line);
  const auto indent =
      std::min(static_cast<std::size_t>(position.column) - 1, character_count(line));
  return cat(out, number, " | ", line, '\n', std::string(number.size(), ' '), " | ",
             std::string(indent, ' '), "^\n");
}

Diagnostic unreadable(std::string file, std::string why) {
  auto source = std::make_shared<const SourceFile>(std::move(file), "");
  return {.source = std::move(source), .rule = "file", .message = std::move(why)};
}

bool has_errors(const Diagnostics& diagnostics) {
  return std::ranges::any_of(diagnostics,
                             [](const auto& each) { return each.severity == Severity::error; });
}

void tidy(Diagnostics& diagnostics) {
  std::ranges::stable_sort(diagnostics, {}, sort_key);
  const auto repeats = std::ranges::unique(diagnostics, {}, sort_key);
  diagnostics.erase(repeats.begin(), repeats.end());
}

std::string render(Diagnostics diagnostics) {
  tidy(diagnostics);
  std::string out;
  for (const auto& diagnostic : diagnostics) out += diagnostic.render();
  return out;
}

void Reporter::error(Position position, std::string rule, std::string message,
                     std::string hint) const {
  into_->push_back(
      {source_, position, Severity::error, std::move(rule), std::move(message), std::move(hint)});
}

void Reporter::warning(Position position, std::string rule, std::string message,
                       std::string hint) const {
  into_->push_back(
      {source_, position, Severity::warning, std::move(rule), std::move(message), std::move(hint)});
}

Diagnostics Reporter::reported() const {
  Diagnostics own;
  for (auto index = first_; index < into_->size(); ++index) {
    if ((*into_)[index].source == source_) own.push_back((*into_)[index]);
  }
  return own;
}

}  // namespace heddle::workflow
