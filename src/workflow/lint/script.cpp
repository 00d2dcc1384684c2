#include "workflow/lint/script.h"

#include <algorithm>
#include <utility>

#include "support/os/files.h"

namespace heddle::lint {
namespace {

constexpr int kMaxNesting = 16;

struct Word {
  std::string text;
  std::size_t offset;
};

/// Returns the number of words in the keyword, assignment or wrapper at `at`, or 0 if there is
/// none.
std::size_t preamble_length(const std::vector<Word>& words, std::size_t at) {
  static const Strings keywords = heddle::words("if then else elif do while until ! {");
  static const Strings wrappers = heddle::words(
      "sudo env time exec nohup nice timeout xargs stdbuf srun mpirun mpiexec xvfb-run");
  const auto& word = words[at].text;
  if (has(keywords, word) || (contains(word, "=") && is_identifier(word.substr(0, word.find('=')))))
    return 1;
  if (!has(wrappers, file_name(word))) return 0;
  auto next = at + 1;
  while (next < words.size() && (words[next].text.starts_with('-') ||
                                 (!words[next].text.empty() && is_digit(words[next].text[0]))))
    ++next;
  return next - at;
}

class ScriptReader {
 public:
  ScriptReader(std::string_view text, std::size_t origin, int depth,
               std::vector<ShellCommand>& commands, std::size_t& pipeline)
      : text_(text), origin_(origin), depth_(depth), commands_(commands), pipeline_(pipeline) {}

  void read() {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (c == '#') {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (c == '(' && at_ > 0 && text_[at_ - 1] == '=') {  // an array
        at_ = std::min(text_.find(')', at_), text_.size());
      } else if (contains("\n;&|()", {&c, 1})) {
        separator(c);
      } else if (is_space(c) || ahead("\\\n")) {
        at_ += c == '\\' ? 2U : 1U;
      } else if (ahead("<<") && !ahead("<<<")) {
        at_ = std::min(text_.find_first_not_of("<- ", at_), text_.size());
        here_document_end_ = word();
      } else {
        const auto offset = origin_ + at_;
        words_.push_back({word(), offset});
      }
    }
    end_command();
  }

 private:
  [[nodiscard]] bool ahead(std::string_view symbol) const {
    return text_.substr(at_).starts_with(symbol);
  }

  void separator(char c) {
    const bool pipes = c == '|' && !ahead("||");
    const bool continued = c == '\n' && words_.empty();
    at_ += ahead("||") || ahead("&&") ? 2U : 1U;
    end_command();
    if (!pipes && !continued && depth_ == 0) ++pipeline_;
    while (c == '\n' && !here_document_end_.empty() && at_ < text_.size()) {
      const auto line = first_line(text_.substr(at_));
      at_ = std::min(at_ + line.size() + 1, text_.size());
      if (trim(line) == here_document_end_) here_document_end_.clear();
    }
  }

  void nested(std::string_view text, std::size_t origin) {
    if (depth_ < kMaxNesting) ScriptReader(text, origin, depth_ + 1, commands_, pipeline_).read();
  }

  /// Reads the `${{ }}`, `$( )` or backquotes at `at_`, and returns their end, or `at_` if none
  /// starts there.
  std::size_t substitution() {
    if (ahead("${{")) return std::min(text_.find("}}", at_), text_.size() - 2) + 2;
    if (!ahead("$(") && !ahead("`")) return at_;
    const auto inner = at_ + (ahead("`") ? 1 : 2);
    auto end = std::min(text_.find('`', inner), text_.size());
    if (ahead("$(")) {
      int open = 1;
      for (end = inner; end < text_.size(); ++end) {
        open += (text_[end] == '(' ? 1 : 0) - (text_[end] == ')' ? 1 : 0);
        if (open == 0) break;
      }
    }
    nested(text_.substr(inner, end - inner), origin_ + inner);
    return std::min(end + 1, text_.size());
  }

  std::string word() {
    std::string out;
    char quote = 0;
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (const auto end = quote == '\'' && !ahead("${{") ? at_ : substitution(); end > at_) {
        out += text_.substr(at_, end - at_);
        at_ = end;
        continue;
      }
      const bool redirects = c == '&' && out.ends_with('>');
      if (quote == 0 && !redirects && (is_space(c) || contains(";&|()", {&c, 1}))) break;
      ++at_;
      if (c == '\\' && quote != '\'' && at_ < text_.size()) {
        if (text_[at_++] != '\n') out += text_[at_ - 1];
      } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
        quote = quote == 0 ? c : '\0';
      } else {
        out += c;
      }
    }
    return out;
  }

  void end_command() {
    const auto words = std::exchange(words_, {});
    std::size_t first = 0;
    bool uses_sudo = false;
    for (; first < words.size() && preamble_length(words, first) > 0;
         first += preamble_length(words, first))
      uses_sudo |= file_name(words[first].text) == "sudo";
    if (first == words.size()) return;
    ShellCommand command{{}, words[first].offset, pipeline_, uses_sudo};
    for (auto at = first; at < words.size(); ++at) {
      command.words.push_back(words[at].text);
      const bool runs_script = at >= first + 2 && has({"bash", "sh"}, words[at - 2].text) &&
                               words[at - 1].text.starts_with('-') &&
                               words[at - 1].text.ends_with('c');
      if (runs_script) nested(words[at].text, words[at].offset + 1);
    }
    commands_.push_back(std::move(command));
  }

  std::string_view text_;
  std::size_t origin_;
  int depth_;
  std::vector<ShellCommand>& commands_;
  std::size_t& pipeline_;
  std::size_t at_ = 0;
  std::vector<Word> words_;
  std::string here_document_end_;
};

}  // namespace

std::string ShellCommand::program() const {
  return file_name(words[0]);
}

std::vector<ShellCommand> read_commands(std::string_view script) {
  std::vector<ShellCommand> commands;
  std::size_t pipeline = 0;
  ScriptReader(script, 0, 0, commands, pipeline).read();
  return commands;
}

}  // namespace heddle::lint
