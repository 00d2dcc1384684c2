#pragma once

#include <pugixml.hpp>
#include <set>
#include <string>
#include <string_view>

namespace heddle::results {

/// Returns the root element's name in a file that starts with `head`, or "" if the file is not XML.
[[nodiscard]] std::string_view xml_root_name(std::string_view head);

/// Parses as much of an XML document as possible. Read `root()`, and then call `check()`.
class Xml {
 public:
  /// Throws `Error` only if there are too many elements to hold.
  explicit Xml(std::string_view content);

  /// Returns the root element. The tree may have any depth, so do not walk it by recursion.
  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }
  /// Returns false for the elements in which parsing stopped, which may lack attributes and
  /// children.
  [[nodiscard]] bool is_whole(pugi::xml_node element) const;
  /// Throws `Error`, with the line, if the document is truncated or malformed.
  void check() const;

 private:
  pugi::xml_document document_;
  std::string fault_;
  /// The last node and its ancestors, if parsing stopped early.
  std::set<pugi::xml_node> unfinished_;
};

}  // namespace heddle::results
