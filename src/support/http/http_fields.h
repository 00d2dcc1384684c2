#pragma once

#include <string>
#include <string_view>

#include "support/os/environment.h"

// The named values of a message: its headers, and its query or form.
namespace heddle::http {

/// Puts together the pieces in which http-parser hands out headers.
class HeaderCollector {
 public:
  void add_to_name(std::string_view piece);
  void add_to_value(std::string_view piece);

  [[nodiscard]] std::size_t count() const { return headers_.size(); }
  /// Names are in lower case, and the values of a repeated header are joined. It then starts anew.
  [[nodiscard]] StringMap take();

 private:
  void end_header();

  StringMap headers_;
  std::string name_;
  std::string value_;
  bool has_value_ = false;
};

/// Makes `settings`, an `http_parser_settings`, feed the member `Collector` of the `Reader` that is
/// the parser's data.
template <typename Reader, HeaderCollector Reader::* Collector>
void collect_headers(auto& settings) {
  settings.on_header_field = [](auto* parser, const char* bytes, std::size_t count) {
    (static_cast<Reader*>(parser->data)->*Collector).add_to_name({bytes, count});
    return 0;
  };
  settings.on_header_value = [](auto* parser, const char* bytes, std::size_t count) {
    (static_cast<Reader*>(parser->data)->*Collector).add_to_value({bytes, count});
    return 0;
  };
}

/// Each as a line of a message's head. Throws `Error` for one that would be more than that.
[[nodiscard]] std::string header_lines(const StringMap& headers);

/// Nothing is refused: a `%` without two digits stays as it is.
[[nodiscard]] std::string percent_decoded(std::string_view text);
/// Of a query or a form. Of a repeated name the last value counts.
[[nodiscard]] StringMap parse_form(std::string_view text);

/// What stands in a request line between the method and the version.
struct Target {
  /// As it was sent.
  std::string path;
  StringMap query;

  [[nodiscard]] static Target parse(std::string_view text);
};

}  // namespace heddle::http
