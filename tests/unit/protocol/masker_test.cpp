#include "protocol/masker.h"

#include <algorithm>
#include <set>

#include "protocol/secret_forms.h"
#include "support/base/digest.h"
#include "support/base/escapes.h"
#include "unit/property.h"

namespace heddle::test {
namespace {

std::string masked(const Strings& secrets, std::string_view text) {
  protocol::Secrets all;
  for (const auto& secret : secrets) all.add(secret);
  return all.mask(text);
}

/// Where `form` ends in `text` if it stands at `begin`; otherwise `begin`.
std::size_t end_of_match(const std::string& text, std::size_t begin, const std::string& form,
                         bool skips_spaces) {
  std::size_t end = begin;
  std::size_t matched = 0;
  for (; end < text.size() && matched < form.size(); ++end) {
    if (text[end] == form[matched]) {
      ++matched;
    } else if (!skips_spaces || matched == 0 || text[end] != ' ') {
      break;
    }
  }
  return matched == form.size() ? end : begin;
}

/// The definition: each run of bytes that some form of a secret covers becomes "***". Spaces do not
/// count in a long form, nor in the text that it covers.
std::string masked_slowly(const Strings& secrets, const std::string& text) {
  std::vector<bool> covered(text.size());
  for (const auto& secret : secrets) {
    const auto forms = protocol::secret_forms(secret);
    for (auto form : std::set(forms.begin(), forms.end())) {
      const bool is_long = replace_all(form, " ", "").size() >= protocol::Secrets::kShortestWrapped;
      if (is_long) std::erase(form, ' ');
      for (auto begin = text.find(form[0]); begin != kNotFound;
           begin = text.find(form[0], begin + 1)) {
        const auto end = end_of_match(text, begin, form, is_long);
        for (auto at = begin; at < end; ++at) covered[at] = true;
      }
    }
  }
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!covered[at]) out += text[at];
    if (covered[at] && (at == 0 || !covered[at - 1])) out += "***";
  }
  return out;
}

/// From few letters, so that secrets overlap and nearly match.
std::string random_text(int longest) {
  std::string text;
  for (int left = pick(0, longest); left > 0; --left)
    text += pick_from(std::string_view("aaabbb\" \n"));
  return text;
}

/// A stream may show a space that later input puts inside a secret, and so "*** ***" for "***".
std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  while (contains(text, "******")) text = replace_all(text, "******", "***");
  return text;
}

TEST(Masker, GivesTheSameResultForAnySplitOfTheStream) {
  check_property(500, [] {
    Strings secrets;
    protocol::Secrets all;
    for (int left = pick(1, 3); left > 0; --left) all.add(secrets.emplace_back(random_text(14)));
    std::string text;
    for (int left = pick(0, 8); left > 0; --left) {
      const auto secret = pick_from(secrets);
      text += pick_from(
          Strings{random_text(6), secret, to_base64(secret), secret.substr(secret.size() / 2)});
    }
    std::erase(text, '\n');  // wrapped secrets have tests of their own
    protocol::Masker masker(all);
    std::string streamed;
    for (std::size_t at = 0; at < text.size();) {
      const auto chunk = text.substr(at, static_cast<std::size_t>(pick(0, 12)));
      streamed += masker.feed(chunk);
      at += chunk.size();
    }
    streamed += masker.finish();
    const auto expected = masked_slowly(secrets, text);
    RC_ASSERT(all.mask(text) == expected);
    RC_ASSERT(without_spaces(streamed) == without_spaces(expected));
  });
}

TEST(Masker, HidesEncodedForms) {
  const Strings secret = {"p@ss word/\"x\"&1"};
  EXPECT_EQ(masked(secret, "cEBzcyB3b3JkLyJ4IiYx"), "***");
  EXPECT_EQ(masked(secret, R"({"key": "p@ss word/\"x\"&1"})"), R"({"key": "***"})");
  EXPECT_EQ(masked({"walnut"}, "77:61:6c:6e:75:74 0x77, 0x61, 0x6c,\n 0x6e, 0x75, 0x74 O5QWY3TVOQ"),
            "*** 0x***\n*** ***Q");
  EXPECT_EQ(masked(secret, "?key=p%40ss%20word%2F%22x%22%261"), "?key=***");
  EXPECT_EQ(masked(secret, "?key=p%40ss+word%2F%22x%22%261"), "?key=***");
  EXPECT_EQ(masked(secret, "<k>p@ss word/&quot;x&quot;&amp;1</k>"), "<k>***</k>");
  EXPECT_EQ(masked(secret, R"(p@ss word/\"x\"\u00261)"), "***");
  EXPECT_EQ(masked({"pä/🚀"}, R"(p\u00e4/\ud83d\ude80 p\u00e4\/\ud83d\ude80)"), "*** ***");
}

TEST(Masker, HidesBase64WhereverTheSecretStandsInTheEncodedData) {
  const std::string secret = "juniper-90817-xy";
  for (const std::string before : {"", "a", "ab", "user:"}) {
    for (const std::string after : {"", "\n", "\n\n"}) {
      const auto encoded = to_base64(cat(before, secret, after));
      EXPECT_LE(masked({secret}, encoded).size(), encoded.size() - 18 + 3) << encoded;
    }
  }
}

TEST(Masker, HidesBase64ThatIsWrappedOverLines) {
  const auto secret = to_hex(sha256("one")) + to_hex(sha256("two"));
  const auto encoded = to_base64(secret);
  EXPECT_EQ(masked({secret}, cat(encoded.substr(0, 76), '\n', encoded.substr(76, 76), '\n',
                                 encoded.substr(152))),
            "***\n***\n***");
}

std::string wrapped(std::string_view text, std::size_t width, std::string_view margin) {
  std::string lines;
  for (std::size_t at = 0; at < text.size(); at += width)
    lines += cat(margin, text.substr(at, width), '\n');
  return lines;
}

TEST(Masker, LeavesNextToNothingOfAWrappedSecretHoweverTheStreamIsSplit) {
  check_property(100, [] {
    const std::string secret = "Zq7-walnut-90817-xy";
    const auto data = cat(std::string(static_cast<std::size_t>(pick(0, 70)), '\0'), secret,
                          std::string(30, '\0'));
    const bool is_hex = pick(0, 1) == 0;
    const auto text = wrapped(is_hex ? to_hex(data) : to_base64(data),
                              pick_from(std::vector<std::size_t>{20, 60, 64, 76}),
                              pick_from(Strings{"", "    ", "12: ", "#5 0.25 "}));
    protocol::Secrets all;
    all.add(secret);
    protocol::Masker masker(all);
    std::string streamed;
    for (const auto& line : words(text, "\n")) streamed += masker.feed(line + '\n');
    streamed += masker.finish();
    RC_ASSERT(std::ranges::count(streamed, '\n') == std::ranges::count(text, '\n'));
    const auto telling = [](const std::string& out) {
      auto rest = replace_all(replace_all(out, "12: ", ""), "#5 0.25 ", "");
      std::erase_if(rest, [](char c) { return contains("A0*= \n", {&c, 1}); });
      return rest.size();
    };
    // base64 has a character at each end that the secret shares with its neighbours.
    RC_ASSERT(telling(all.mask(text)) <= (is_hex ? 0U : 2U));
    RC_ASSERT(telling(streamed) <= (is_hex ? 3U : 5U));
  });
}

TEST(Masker, HidesASecretThroughColoursAndControlCharacters) {
  for (const std::string secret : {"pin4", "juniper-90817-xy"}) {
    for (const std::string code :
         {"\x1b[01;31m\x1b[K", "\x1b]8;;x\a", "\b", "\xc2\x9b", "\x1b(B"}) {
      const auto text = cat("a ", secret.substr(0, 2), code, secret.substr(2), " b\n");
      EXPECT_EQ(plain_text(masked({secret}, text)), "a *** b\n");
      protocol::Secrets all;
      all.add(secret);
      protocol::Masker masker(all);
      std::string streamed;
      for (const char c : text) streamed += masker.feed({&c, 1});
      EXPECT_EQ(plain_text(streamed), "a *** b\n") << printable(code);
    }
    EXPECT_EQ(masked({secret}, cat("\x1b]8;;https://", secret, "@x\a")), "\x1b]8;;https://***@x\a");
  }
}

TEST(Masker, DoesNotJoinWordsIntoAShortSecret) {
  EXPECT_EQ(masked({"12"}, "1 2\n1\n2 12"), "1 2\n1\n2 ***");
}

TEST(Masker, HidesTheStartOfASecretThatAMessageCutsOff) {
  const auto secret = to_hex(sha256("one"));
  EXPECT_EQ(masked({secret}, quote(std::string(170, '-') + secret)),
            cat('"', std::string(170, '-'), "***...\""));
}

TEST(Masker, HidesWhatAToolLeavesOfASecretAroundAnEllipsis) {
  const std::string secret = "hf_Kq12345mNpRsTuVwXzabcdy0";
  const std::string filling(100, '.');
  const Strings texts = {"assert 'hf_Kq12345...abcdy0' == 'x'\n", "key=hf_Kq1... ...Xzabcdy0, ok\n",
                         cat(filling, "\nhf_Kq12\x1b[0m", filling, "zabcdy0\n")};
  const Strings expected = {"assert '***...***' == 'x'\n", "key=***... ...***, ok\n",
                            cat(filling, "\n***", filling, "***\n")};
  protocol::Secrets all;
  all.add(secret);
  for (std::size_t at = 0; at < texts.size(); ++at) {
    EXPECT_EQ(plain_text(all.mask(texts[at])), expected[at]);
    protocol::Masker masker(all);
    std::string streamed;
    for (const char c : texts[at]) streamed += masker.feed({&c, 1});
    EXPECT_EQ(plain_text(streamed), expected[at]);
  }
  for (const auto* innocent : {"hf_Kq...bcdy0", "hf_Kq12345.. abcdy0", "hf_Kq12345\n...\nabcdy0"})
    EXPECT_EQ(all.mask(innocent), innocent);
}

TEST(Masker, HidesBothColumnsOfAHexDump) {
  EXPECT_EQ(
      masked({"walnut-42"}, "00000000: 6120 7761 6c6e  a waln\n00000006: 7574 2d34 320a  ut-42.\n"),
      "00000000: 6120 ***\n***\n");
  EXPECT_EQ(
      masked({"walnut-42"}, "00000000  77 61 6c 6e 75  |walnu|\n00000005  74 2d 34 32  |t-42|\n"),
      "00000000  ***\n***\n");
}

TEST(Masker, LetsGoOfALineThatOnlyEndsLikeASecretOnceTheStreamIsQuiet) {
  protocol::Secrets secrets;
  secrets.add("postgres://me:walnut@db");
  protocol::Masker masker(secrets);
  EXPECT_EQ(masker.feed("waiting for postgres\n"), "");
  EXPECT_EQ(masker.pause(), "waiting for postgres\n");
  EXPECT_EQ(masker.feed("postgres://me:wal\n"), "");
  EXPECT_EQ(masker.pause(), "");
  EXPECT_EQ(masker.feed("nut@db\n"), "***\n***\n");
}

TEST(Masker, IgnoresBlankSecretsAndHidesEachLineOfLongOnes) {
  EXPECT_EQ(masked({"", " \n"}, "a b\n"), "a b\n");
  EXPECT_EQ(masked({"first line\r\n  second line"}, "second line, first line"), "***, ***");
}

TEST(Masker, HoldsBackNothingOfAFinishedLine) {
  protocol::Secrets secrets;
  secrets.add("a-long-secret-value");
  protocol::Masker masker(secrets);
  EXPECT_EQ(masker.feed("ok\na-long-"), "ok\n");
  EXPECT_EQ(masker.feed("secret-value\n"), "***\n");
}

}  // namespace
}  // namespace heddle::test
