#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::workflow {

/// A place in a file. Lines and columns count from 1, and columns count characters.
struct Position {
  int line = 1;
  int column = 1;
};

struct SourceFile {
  SourceFile(std::string name, std::string text);

  /// The name that users see, which is relative to the repository if the file lies inside.
  std::string name;
  std::string text;

  /// Returns a line by its number, or an empty string beyond the end of the file.
  [[nodiscard]] std::string_view line(int number) const;

 private:
  /// Where every `kLinesPerMark`th line begins, so that finding one does not read all before it.
  static constexpr int kLinesPerMark = 64;
  std::vector<std::size_t> marks_ = {0};
};
using SourcePtr = std::shared_ptr<const SourceFile>;

/// Reads a YAML file, in any Unicode encoding and with any line ends. Throws `InvalidInput`.
[[nodiscard]] SourcePtr read_source(const std::string& path, std::string name);

/// Returns "file:line:col".
[[nodiscard]] std::string locate(std::string_view file, Position position);

enum class Severity : std::uint8_t { warning, error };

struct Diagnostic {
  SourcePtr source;
  Position position;
  Severity severity = Severity::error;
  std::string rule;
  std::string message;
  /// What is allowed, or what to do next.
  std::string hint;

  /// Returns `file:line:col: error: message; hint [rule]`, then the line of source and a caret.
  [[nodiscard]] std::string render() const;
};
using Diagnostics = std::vector<Diagnostic>;

[[nodiscard]] Diagnostic unreadable(std::string file, std::string why);

[[nodiscard]] bool has_errors(const Diagnostics& diagnostics);
/// Orders by file and position, and drops the repeats that YAML aliases cause.
void tidy(Diagnostics& diagnostics);
[[nodiscard]] std::string render(Diagnostics diagnostics);

/// Collects the problems of one file.
class Reporter {
 public:
  Reporter(SourcePtr source, Diagnostics& into)
      : source_(std::move(source)), into_(&into), first_(into.size()) {}

  void error(Position position, std::string rule, std::string message, std::string hint = {}) const;
  void warning(Position position, std::string rule, std::string message,
               std::string hint = {}) const;

  [[nodiscard]] const SourcePtr& source() const { return source_; }
  /// Returns the problems of this file that have been reported so far.
  [[nodiscard]] Diagnostics reported() const;

 private:
  SourcePtr source_;
  Diagnostics* into_;
  std::size_t first_;
};

}  // namespace heddle::workflow
