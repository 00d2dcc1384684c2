#include "output/html/html_sanitizer.h"

#include <algorithm>
#include <optional>

#include "support/base/text.h"
#include "support/os/environment.h"

namespace heddle::output {
namespace {

constexpr std::string_view kPaired =
    "a b blockquote caption code dd del details dl dt em h1 h2 h3 h4 h5 h6 i ins kbd li ol p pre q "
    "s samp small span strike strong sub summary sup table tbody td tfoot th thead tr tt ul var";
/// The tags that are dropped while their content stays. A `div` could close one of the page's own.
constexpr std::string_view kDropped = "center div font picture section source";
constexpr std::size_t kDeepest = 64;
constexpr std::size_t kLongestTag = 4096;

struct Tag {
  std::string name;
  bool closes = false;
  StringMap attributes;
  std::size_t length = 0;
};

std::string_view take_until(std::string_view& text, std::string_view stops) {
  const auto taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

bool take(std::string_view& text, std::string_view one_of) {
  if (text.empty() || one_of.find(text[0]) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view take_value(std::string_view& text) {
  const auto quote = text.substr(0, 1);
  if (!take(text, "\"'")) return take_until(text, " \t\n<>");
  const auto value = take_until(text, quote);
  take(text, quote);
  return value;
}

/// Parses the tag that `html` starts with. Returns nullopt if there is no well-formed tag.
std::optional<Tag> parse_tag(std::string_view html) {
  const auto window = html.substr(0, kLongestTag);
  auto rest = window.substr(1);
  Tag tag;
  tag.closes = take(rest, "/");
  tag.name = ascii_lower(take_until(rest, " \t\n/<>"));
  if (!is_identifier(tag.name)) return std::nullopt;
  while (!take(rest, ">")) {
    if (take(rest, " \t\n/")) continue;
    const auto name = ascii_lower(take_until(rest, " \t\n/<>="));
    if (name.empty()) return std::nullopt;
    tag.attributes.try_emplace(name, take(rest, "=") ? take_value(rest) : "");
  }
  tag.length = window.size() - rest.size();
  return tag;
}

/// Escapes text in which `&` already begins a character reference. No reference can make a tag.
Markup with_references(std::string_view text) {
  return Markup::trusted(replace_all(Markup(text).source(), "&amp;", "&"));
}

Markup attributes_of(const Tag& tag) {
  Markup out;
  for (const auto& [name, value] : tag.attributes) {
    const auto lower = ascii_lower(value);
    if (name == "href" && tag.name == "a" &&
        (lower.starts_with("https://") || lower.starts_with("http://") ||
         lower.starts_with("mailto:"))) {
      out.add(R"( href="{}" rel="noopener noreferrer nofollow")", with_references(value));
    } else if (name == "open" || (name == "align" && among(value, "left center right")) ||
               (among(name, "colspan rowspan start") && all_digits(value) && value.size() < 4)) {
      out.add(R"( {}="{}")", name, name == "open" ? "" : value);
    }
  }
  return out;
}

class Rewriter {
 public:
  /// Handles `tag`, or returns false if the tag is not known.
  bool add(const Tag& tag) {
    if (among(tag.name, kPaired)) {
      tag.closes ? close(tag.name) : open(tag);
    } else if (among(tag.name, "br hr")) {
      out.add("<{}>", tag.name);
    } else if (tag.name == "img") {
      out.add(R"(<span class="image">image{}</span>)",
              fill_if(": {}", with_references(lookup(tag.attributes, "alt"))));
    } else if (tag.name == "input" && lookup(tag.attributes, "type") == "checkbox") {
      out += tag.attributes.contains("checked") ? "☑" : "☐";
    } else {
      return among(tag.name, kDropped);
    }
    return true;
  }

  void close_down_to(std::size_t depth) {
    for (; open_.size() > depth; open_.pop_back()) out.add("</{}>", open_.back());
  }

  Markup out;

 private:
  void open(const Tag& tag) {
    // These elements need no end tag, so the next such element ends them.
    if (among(tag.name, "tr td th li dd dt p")) {
      if (tag.name == "tr" && !open_.empty() && among(open_.back(), "td th")) close(open_.back());
      if (!open_.empty() && open_.back() == tag.name) close(tag.name);
    }
    if (open_.size() == kDeepest) return;
    out.add("<{}{}>", tag.name, attributes_of(tag));
    open_.push_back(tag.name);
  }

  void close(std::string_view name) {
    const auto found = std::find(open_.rbegin(), open_.rend(), name);
    if (found != open_.rend()) close_down_to(static_cast<std::size_t>(open_.rend() - found) - 1);
  }

  Strings open_;
};

}  // namespace

Markup sanitized_html(std::string_view html) {
  Rewriter rewriter;
  while (true) {
    rewriter.out += with_references(take_until(html, "<"));
    if (html.empty()) break;
    const auto comment_end =
        html.starts_with("<!--") ? html.substr(0, kLongestTag).find("-->") : std::string_view::npos;
    if (comment_end != std::string_view::npos) {
      html.remove_prefix(comment_end + 3);
    } else if (const auto tag = parse_tag(html); tag && rewriter.add(*tag)) {
      html.remove_prefix(tag->length);
    } else {
      rewriter.out += "<";
      html.remove_prefix(1);
    }
  }
  rewriter.close_down_to(0);
  return rewriter.out;
}

}  // namespace heddle::output
