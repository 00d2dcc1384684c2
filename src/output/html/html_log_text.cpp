#include <algorithm>
#include <array>
#include <utility>

#include "output/html/html_sections.h"
#include "support/base/escapes.h"
#include "support/base/units.h"

namespace heddle::output {
namespace {

constexpr std::size_t kLongestLine = 4000;
constexpr std::size_t kDeepestGroup = 16;

/// Returns the nearest of the eight colours that the style sheet keeps legible in light and dark.
unsigned nearest_colour(unsigned red, unsigned green, unsigned blue) {
  const auto [low, high] = std::minmax({red, green, blue});
  if ((high - low) * 4 <= high) return high < 176 ? 0 : 7;
  const auto is_lit = [middle = (low + high) / 2](unsigned part) {
    return part > middle ? 1U : 0U;
  };
  return is_lit(red) | (is_lit(green) << 1U) | (is_lit(blue) << 2U);
}

unsigned indexed_colour(unsigned index) {
  if (index < 16) return index % 8;
  if (index >= 232) return index < 249 ? 0 : 7;
  const auto cube = index - 16;
  return nearest_colour(cube / 36 * 51, cube / 6 % 6 * 51, cube % 6 * 51);
}

/// The colours and styles that the sequences "ESC [ ... m" have set.
class TextStyle {
 public:
  void apply(std::string_view parameters) {
    std::vector<unsigned> codes;
    // "38:2::R:G:B" has an empty colour space that "38;2;R;G;B" lacks.
    for (const auto& code : split(replace_all(replace_all(parameters, "::", ";"), ":", ";"), ';'))
      codes.push_back(static_cast<unsigned>(std::min(parse_unsigned(code).value_or(0), 255UL)));
    const auto count = codes.size();
    codes.resize(count + 4);
    for (std::size_t at = 0; at < count; ++at) {
      if (codes[at] != 38 && codes[at] != 48) {
        apply(codes[at]);
        continue;
      }
      const bool is_indexed = codes[at + 1] == 5;
      (codes[at] == 38 ? foreground_ : background_) =
          is_indexed ? indexed_colour(codes[at + 2])
                     : nearest_colour(codes[at + 2], codes[at + 3], codes[at + 4]);
      at += is_indexed ? 2 : 4;
    }
  }

  [[nodiscard]] std::string classes() const {
    constexpr std::array<std::string_view, 4> kNames = {"bold", "dim", "italic", "underline"};
    Strings names;
    if (foreground_) names.push_back(cat("ink", *foreground_));
    if (background_) names.push_back(cat("ground", *background_));
    for (std::size_t at = 0; at < kNames.size(); ++at) {
      if (styles_.at(at)) names.emplace_back(kNames.at(at));
    }
    return join(names, " ");
  }

 private:
  void apply(unsigned code) {
    if (code == 0) *this = {};
    if (code >= 1 && code <= 4) styles_.at(code - 1) = true;
    if (code == 22) styles_[0] = false;
    if (code >= 22 && code <= 24) styles_.at(code - 21) = false;
    const auto colour = code % 10 < 8 ? std::optional(code % 10) : std::nullopt;
    if (code / 10 == 3 || code / 10 == 9) foreground_ = colour;
    if (code / 10 == 4 || code / 10 == 10) background_ = colour;
  }

  std::optional<unsigned> foreground_;
  std::optional<unsigned> background_;
  std::array<bool, 4> styles_{};
};

Markup line_html(std::string_view line) {
  // A progress bar overwrites itself, and a terminal shows only its last state.
  while (line.ends_with('\r')) line.remove_suffix(1);
  line.remove_prefix(line.rfind('\r') + 1);
  const auto coloured = coloured_text(line.substr(0, kLongestLine));
  Markup out;
  TextStyle style;
  for (std::string_view rest = coloured; !rest.empty();) {
    const auto text = rest.substr(0, rest.find('\x1b'));
    if (text.empty()) {
      const auto end = rest.find('m');
      style.apply(rest.substr(2, end - 2));
      rest.remove_prefix(end + 1);
      continue;
    }
    const auto classes = style.classes();
    out += classes.empty() ? Markup(text) : fill(R"(<span class="{}">{}</span>)", classes, text);
    rest.remove_prefix(text.size());
  }
  if (line.size() > kLongestLine) out += "…";
  return out;
}

/// Converts a log's lines to HTML. Groups nest, since the steps of a composite action are groups.
class LogText {
 public:
  explicit LogText(bool unfolds) : unfolds_(unfolds) {}

  void add(std::string_view line) {
    const auto end = line.starts_with("##[") ? line.find(']') : std::string_view::npos;
    const auto mark = end == std::string_view::npos ? "" : line.substr(3, end - 3);
    const auto rest = line.substr(end + 1);
    if (mark == "group") {
      if (groups_.size() > kDeepestGroup) close(false);
      flush();
      groups_.push_back({line_html(rest)});
    } else if (mark == "endgroup") {
      if (groups_.size() > 1) close(false);
    } else if (!mark.empty() && among(mark, "error warning notice debug")) {
      lines_.add("<mark class=\"{}\"><b>{}:</b> {}\n</mark>", mark, mark, line_html(rest));
      groups_.back().has_error |= mark == "error";
    } else {
      lines_.add("{}\n", line_html(line));
    }
  }

  Markup finish() {
    while (groups_.size() > 1) close(true);
    flush();
    return groups_[0].body;
  }

 private:
  struct Group {
    Markup title;
    Markup body;
    bool has_error = false;
  };

  void flush() { groups_.back().body += fill_if("<pre>\n{}</pre>", std::exchange(lines_, {})); }

  void close(bool is_last) {
    flush();
    const auto group = std::move(groups_.back());
    groups_.pop_back();
    groups_.back().has_error |= group.has_error;
    groups_.back().body.add("<details{}><summary>{}</summary>{}</details>",
                            unfolds_ && (is_last || group.has_error) ? " open" : "", group.title,
                            group.body);
  }

  bool unfolds_;
  std::vector<Group> groups_{1};
  Markup lines_;
};

}  // namespace

Markup log_html(std::string_view lines, bool unfolds) {
  LogText text(unfolds);
  while (!lines.empty()) {
    const auto line = lines.substr(0, lines.find('\n'));
    text.add(line);
    lines.remove_prefix(std::min(lines.size(), line.size() + 1));
  }
  return text.finish();
}

Markup unfinished_line_html(std::string_view line) {
  return fill_if(R"(<pre class="unfinished">{}</pre>)", line_html(line));
}

}  // namespace heddle::output
