#include "results/format/xml.h"

#include <algorithm>

#include "support/base/error.h"
#include "support/base/text.h"

namespace heddle::results {
namespace {

/// A tag costs about 100 bytes of memory, however short its text is.
constexpr std::ptrdiff_t kMostTags = 2'000'000;

}  // namespace

std::string_view xml_root_name(std::string_view head) {
  for (head = trim(head); head.starts_with("<?") || head.starts_with("<!");) {
    const std::string_view closer = head.starts_with("<!--") ? "-->" : ">";
    const auto end = head.find(closer);
    if (end == std::string_view::npos) return {};
    head = trim(head.substr(end + closer.size()));
  }
  if (!head.starts_with('<')) return {};
  return head.substr(1, head.find_first_of(" \t\r\n/>") - 1);
}

Xml::Xml(std::string_view content) {
  if (std::ranges::count(content, '<') > kMostTags)
    throw Error(cat("it has more than ", kMostTags, " XML tags; split it"));
  // pugixml treats a zero byte as the end of the input, and would silently ignore the rest.
  const auto text = content.substr(0, content.find('\0'));
  const auto result =
      document_.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
  if (result && text.size() == content.size()) return;

  const auto stop = result ? text : text.substr(0, static_cast<std::size_t>(result.offset));
  const auto line = cat("line ", std::ranges::count(stop, '\n') + 1, ": ");
  if (text.size() < content.size() && stop.size() + 1 >= text.size()) {
    fault_ = line + "the XML has a zero byte";
  } else if (stop.size() + 1 >= text.size() || !contains(text.substr(stop.size()), ">")) {
    fault_ = line + "the XML is cut off; see whether the program that wrote it got to its end";
  } else {
    fault_ = cat(line, "the XML is malformed (", ascii_lower(result.description()), ')');
  }
  for (auto node = document_.last_child(); !node.empty(); node = node.last_child())
    unfinished_.insert(node);
}

bool Xml::is_whole(pugi::xml_node element) const {
  return !unfinished_.contains(element);
}

void Xml::check() const {
  if (!fault_.empty()) throw Error(fault_);
}

}  // namespace heddle::results
