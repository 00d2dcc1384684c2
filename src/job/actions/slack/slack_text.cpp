#include "job/actions/slack/slack_text.h"

#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>

#include <memory>
#include <vector>

#include "support/base/digest.h"
#include "support/base/text.h"

namespace heddle::actions {
namespace {

constexpr std::string_view kZeroWidthSpace = "\u200B";

std::string escaped(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

std::string link_target(std::string_view url) {
  return escaped(url_encoded(url, "-._~:/?#[]@!$&'()*+,;=%"));
}

/// `inside` stands between < and >.
bool is_link_or_mention(std::string_view inside) {
  return inside.find_first_of("@#!") == 0 || inside.starts_with("http://") ||
         inside.starts_with("https://") || inside.starts_with("mailto:");
}

std::string escaped_around_markup(std::string_view text) {
  std::string out;
  for (auto close = text.find('>'); close != std::string_view::npos; close = text.find('>')) {
    const auto piece = text.substr(0, close + 1);
    const auto open = piece.rfind('<');
    const bool kept = open < close && is_link_or_mention(piece.substr(open + 1));
    out += kept ? cat(escaped(piece.substr(0, open)), piece.substr(open)) : escaped(piece);
    text.remove_prefix(piece.size());
  }
  return out + escaped(text);
}

std::string_view or_empty(const char* text) {
  return text == nullptr ? "" : text;
}

/// Slack ignores a mark that touches a word.
std::string marked(char mark, std::string_view text) {
  return cat(kZeroWidthSpace, mark, text, mark, kZeroWidthSpace);
}

std::string render_link(std::string_view url, const std::string& label) {
  if (!is_link_or_mention(url) || !is_letter(url.front()))
    return label.empty() ? escaped(url) : label;
  // Markdown takes <URL|label> for a bare link, if the label has no space.
  if (label == escaped(url)) return cat('<', label, '>');
  return cat('<', link_target(url), label.empty() ? "" : "|", label, '>');
}

std::string render_list(cmark_node* list, Strings items) {
  const bool ordered = ::cmark_node_get_list_type(list) == CMARK_ORDERED_LIST;
  int number = ::cmark_node_get_list_start(list);
  for (auto& item : items)
    item = cat(ordered ? cat(number++, ".  ") : "•   ", replace_all(item, "\n", "\n    "));
  return join(items, "\n");
}

/// `children` have been rendered.
std::string render(cmark_node* node, const Strings& children) {
  const auto literal = or_empty(::cmark_node_get_literal(node));
  const auto inside = join(children, "");
  switch (::cmark_node_get_type(node)) {
    case CMARK_NODE_DOCUMENT:
      return join(children, "\n\n");
    case CMARK_NODE_BLOCK_QUOTE:
      return "> " + replace_all(join(children, "\n\n"), "\n", "\n> ");
    case CMARK_NODE_LIST:
      return render_list(node, children);
    case CMARK_NODE_ITEM:
      return join(children, "\n");
    case CMARK_NODE_CODE_BLOCK:
      return cat("```\n", escaped(literal), "```");
    case CMARK_NODE_HEADING:
      return cat('*', inside, '*');
    case CMARK_NODE_THEMATIC_BREAK:
      return "---";
    case CMARK_NODE_SOFTBREAK:
    case CMARK_NODE_LINEBREAK:
      return "\n";
    case CMARK_NODE_CODE:
      return cat('`', escaped(literal), '`');
    case CMARK_NODE_EMPH:
      return marked('_', inside);
    case CMARK_NODE_STRONG:
      return marked('*', inside);
    case CMARK_NODE_LINK:
    case CMARK_NODE_IMAGE:
      return render_link(or_empty(::cmark_node_get_url(node)), inside);
    default:
      if (or_empty(::cmark_node_get_type_string(node)) == "strikethrough")
        return marked('~', inside);
      return inside + escaped_around_markup(literal);
  }
}

}  // namespace

std::string slack_text(std::string_view text) {
  std::string out;
  for (const char c : escaped(text)) {
    // Slack can take a bare @here for a mention. An e-mail address is none.
    const bool starts_mention = c == '@' && (out.empty() || !is_alphanumeric(out.back()));
    out += cat(c, starts_mention ? kZeroWidthSpace : "");
  }
  return out;
}

std::string slack_link(std::string_view url, std::string_view label) {
  return cat('<', link_target(url), '|', slack_text(label), '>');
}

std::string markdown_to_slack(std::string_view markdown) {
  ::cmark_gfm_core_extensions_ensure_registered();
  const std::unique_ptr<cmark_parser, void (*)(cmark_parser*)> parser(
      ::cmark_parser_new(CMARK_OPT_DEFAULT), ::cmark_parser_free);
  ::cmark_parser_attach_syntax_extension(parser.get(),
                                         ::cmark_find_syntax_extension("strikethrough"));
  ::cmark_parser_feed(parser.get(), markdown.data(), markdown.size());
  const std::unique_ptr<cmark_node, void (*)(cmark_node*)> document(
      ::cmark_parser_finish(parser.get()), ::cmark_node_free);

  // Each open node's children so far. Markdown can nest too deep for recursion.
  std::vector<Strings> open(1);
  for (auto* node = document.get();;) {
    for (; ::cmark_node_first_child(node) != nullptr; node = ::cmark_node_first_child(node))
      open.emplace_back();
    open.back().push_back(render(node, {}));
    while (node != document.get() && ::cmark_node_next(node) == nullptr) {
      node = ::cmark_node_parent(node);
      auto rendered = render(node, open.back());
      open.pop_back();
      open.back().push_back(std::move(rendered));
    }
    if (node == document.get()) return std::string(trim(open.back().back()));
    node = ::cmark_node_next(node);
  }
}

}  // namespace heddle::actions
