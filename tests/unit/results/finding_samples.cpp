#include "unit/results/finding_samples.h"

#include "unit/property.h"

namespace heddle::test {

FindingSamples text_samples() {
  FindingSamples all;
  for (const auto& some : {valgrind_samples(), compute_sanitizer_samples(),
                           compiled_sanitizer_samples(), diagnostic_samples()})
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

std::string outline(const protocol::Results& results) {
  std::string out;
  for (const auto& each : results.findings) {
    out +=
        cat(each.tool, ' ', each.level, ' ', each.kind, each.count > 1 ? cat(" x", each.count) : "",
            each.file.empty() ? "" : cat(' ', each.file, ':', each.line, ':', each.column), ": ",
            each.message, '\n');
    for (const auto& frame : each.stack) {
      out += cat("  ", frame.function, '|', frame.file, frame.line > 0 ? cat(':', frame.line) : "",
                 '|', frame.module, '\n');
    }
    if (!each.details.empty()) out += cat("  > ", replace_all(each.details, "\n", "\n  > "), '\n');
  }
  return results.checked.empty() ? out : cat(out, "checked ", join(results.checked), '\n');
}

std::size_t pick_up_to(std::size_t most) {
  return static_cast<std::size_t>(pick(0, static_cast<int>(most)));
}

std::string mutilated(std::string_view whole) {
  std::string text(whole);
  for (int cuts = pick(0, 12); cuts > 0; --cuts) {
    const auto other = pick_from(text_samples()).text;
    text.replace(pick_up_to(text.size()), pick_up_to(40),
                 other.substr(pick_up_to(other.size()), pick_up_to(1) * pick_up_to(60)));
  }
  return text;
}

}  // namespace heddle::test
