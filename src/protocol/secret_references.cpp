#include "protocol/secret_references.h"

#include "support/base/text.h"

namespace heddle::protocol {
namespace {

std::string reference_to(std::string_view name) {
  return cat("${{ secrets.", name, " }}");
}

}  // namespace

std::string refer_to_secrets(std::string_view text, const StringMap& secrets) {
  std::string out;
  while (!text.empty()) {
    std::string_view name;
    std::size_t longest = 0;
    for (const auto& [each, value] : secrets) {
      if (value.size() <= longest || !text.starts_with(value) || trim(value).empty()) continue;
      name = each;
      longest = value.size();
    }
    out += longest == 0 ? std::string(1, text[0]) : reference_to(name);
    text.remove_prefix(longest == 0 ? 1 : longest);
  }
  return out;
}

std::string resolve_secrets(std::string_view text, const StringMap& secrets) {
  std::string out;
  for (auto at = text.find("${{"); at != std::string_view::npos; at = text.find("${{")) {
    std::string_view meaning = "$";
    std::size_t length = 1;
    for (const auto& [name, value] : secrets) {
      const auto reference = reference_to(name);
      if (!equals_ignoring_case(text.substr(at, reference.size()), reference)) continue;
      meaning = value;
      length = reference.size();
    }
    out += cat(text.substr(0, at), meaning);
    text.remove_prefix(at + length);
  }
  return cat(out, text);
}

}  // namespace heddle::protocol
