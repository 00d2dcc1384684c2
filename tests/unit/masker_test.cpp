#include "worker/masker.h"

#include "base/digest.h"
#include "unit/property.h"
#include "worker/secret_forms.h"

namespace heddle::test {
namespace {

std::string masked(const Strings& secrets, std::string_view text) {
  worker::Secrets all;
  for (const auto& secret : secrets) all.add(secret);
  return all.mask(text);
}

/// The definition: each run of bytes that some form of a secret covers becomes "***".
std::string masked_slowly(const Strings& secrets, const std::string& text) {
  std::vector<bool> covered(text.size());
  for (const auto& secret : secrets) {
    for (const auto& form : worker::secret_forms(secret)) {
      for (auto at = text.find(form); at != std::string::npos; at = text.find(form, at + 1)) {
        std::fill_n(covered.begin() + static_cast<std::ptrdiff_t>(at), form.size(), true);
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

TEST(Masker, GivesTheSameResultForAnySplitOfTheStream) {
  check_property(1500, [] {
    Strings secrets;
    worker::Secrets all;
    for (int left = pick(1, 3); left > 0; --left) all.add(secrets.emplace_back(random_text(14)));
    std::string text;
    for (int left = pick(0, 8); left > 0; --left) {
      const auto secret = pick_from(secrets);
      text += pick_from(
          Strings{random_text(6), secret, to_base64(secret), secret.substr(secret.size() / 2)});
    }
    worker::Masker masker(all);
    std::string streamed;
    for (std::size_t at = 0; at < text.size();) {
      const auto chunk = text.substr(at, static_cast<std::size_t>(pick(0, 12)));
      streamed += masker.feed(chunk);
      at += chunk.size();
    }
    streamed += masker.finish();
    RC_ASSERT(streamed == masked_slowly(secrets, text));
  });
}

TEST(Masker, HidesEncodedForms) {
  const Strings secret = {"p@ss word/\"x\"&1"};
  EXPECT_EQ(masked(secret, "cEBzcyB3b3JkLyJ4IiYx"), "***");
  EXPECT_EQ(masked(secret, R"({"key": "p@ss word/\"x\"&1"})"), R"({"key": "***"})");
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

TEST(Masker, IgnoresBlankSecretsAndHidesEachLineOfLongOnes) {
  EXPECT_EQ(masked({"", " \n"}, "a b\n"), "a b\n");
  EXPECT_EQ(masked({"first line\r\n  second line"}, "second line, first line"), "***, ***");
}

TEST(Masker, HoldsBackNothingOfAFinishedLine) {
  worker::Secrets secrets;
  secrets.add("a-long-secret-value");
  worker::Masker masker(secrets);
  EXPECT_EQ(masker.feed("ok\na-long-"), "ok\n");
  EXPECT_EQ(masker.feed("secret-value\n"), "***\n");
}

}  // namespace
}  // namespace heddle::test
