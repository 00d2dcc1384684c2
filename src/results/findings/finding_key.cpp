#include "results/findings/finding_key.h"

#include <algorithm>

#include "support/base/digest.h"
#include "support/base/text.h"
#include "support/os/files.h"

namespace heddle::results {
namespace {

using protocol::Finding;

bool is_word_part(char c) {
  return is_alphanumeric(c) || c == '_';
}

/// Whether `word` is a count, an address, or the hash at the end of a Rust symbol.
bool is_number(std::string_view word) {
  return is_digit(word[0]) || (word.size() == 17 && word[0] == 'h' &&
                               word.find_first_not_of("0123456789abcdef", 1) == kNotFound);
}

/// Returns the words of `text` without numbers and folders. Punctuation is dropped too, since
/// quotation marks depend on the locale.
std::string stable_words(std::string_view text) {
  std::string rest(text);
  if (const auto slash = rest.find('/'); slash != kNotFound)
    rest.erase(slash, rest.rfind('/') - slash);
  std::ranges::replace_if(rest, [](char c) { return !is_word_part(c); }, ' ');
  auto kept = words(rest);
  std::erase_if(kept, is_number);
  return join(kept, " ");
}

/// Returns a function's name without the suffix that the optimizer gives its clones.
std::string stable_name(std::string_view function) {
  return stable_words(function.substr(0, std::min(function.find(" [clone ."), function.find('.'))));
}

const protocol::StackFrame* own_frame(const Finding& finding) {
  const auto found = std::ranges::find_if(finding.stack, [&](const auto& frame) {
    return frame.own && frame.file == finding.file && frame.line == finding.line;
  });
  return found == finding.stack.end() ? nullptr : &*found;
}

/// Returns text that distinguishes sanitizer findings of one kind when none of their frames is in
/// the user's code.
std::string signature(const Finding& finding) {
  std::string names;
  for (const auto& frame : finding.stack) {
    if (!frame.function.empty()) names += stable_name(frame.function) + '\n';
  }
  return names.empty() ? stable_words(finding.message) : names;
}

}  // namespace

std::string fold_key(const Finding& finding) {
  const auto place =
      cat(finding.tool, '\n', finding.kind, '\n', finding.file, '\n', finding.line, '\n');
  if (finding.family != protocol::kSanitizer)
    return cat(place, finding.column, '\n', finding.message);
  return own_frame(finding) != nullptr ? place : place + signature(finding);
}

std::string fingerprint(const Finding& finding) {
  std::string what;
  if (finding.family != protocol::kSanitizer) {
    what = stable_words(finding.message);
  } else if (const auto* frame = own_frame(finding)) {
    what = stable_name(frame->function);
  } else {
    what = signature(finding);
  }
  // rustc names a lint only the first time, so a finding's kind depends on the earlier output.
  const auto kind = finding.tool == "rustc" ? "" : finding.kind;
  const auto file = finding.file.starts_with('/') ? file_name(finding.file) : finding.file;
  return to_hex(sha256(cat(finding.tool, '\n', kind, '\n', file, '\n', what))).substr(0, 16);
}

}  // namespace heddle::results
