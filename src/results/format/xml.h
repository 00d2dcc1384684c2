#pragma once

#include <pugixml.hpp>
#include <set>
#include <string>
#include <string_view>

namespace heddle::results {

/// The name of the first element of a file that starts with `head`; empty if that is no XML.
[[nodiscard]] std::string_view xml_root_name(std::string_view head);

/// As much of an XML document as can be parsed. Read `root()`, and then call `check()`.
class Xml {
 public:
  /// Throws `Error` only if there are too many elements to hold.
  explicit Xml(std::string_view content);

  /// It may be nested to any depth, so do not walk it by recursion.
  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }
  /// False for the elements at which parsing stopped: they may lack attributes and children.
  [[nodiscard]] bool is_whole(pugi::xml_node element) const;
  /// Throws `Error`, with the line, if the document is truncated or malformed.
  void check() const;

 private:
  pugi::xml_document document_;
  std::string fault_;
  /// If parsing stopped early, the last node and those that hold it.
  std::set<pugi::xml_node> unfinished_;
};

}  // namespace heddle::results
