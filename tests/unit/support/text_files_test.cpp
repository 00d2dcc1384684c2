#include <gmock/gmock.h>

#include "config/env_file.h"
#include "rigs/paths.h"
#include "rigs/project.h"
#include "support/base/error.h"
#include "support/base/unicode.h"
#include "support/os/glob.h"

namespace heddle::test {
namespace {

using namespace std::string_literals;

TEST(NormalizeText, ReadsFilesAsEditorsSaveThem) {
  for (const auto& saved : {"é=1\nb\n"s, "\xEF\xBB\xBFé=1\r\nb\r\n"s, "é=1\rb\r"s,
                            "\xFF\xFE\xE9\0=\0001\0\r\0\n\0b\0\n\0"s,
                            "\xFE\xFF\0\xE9\0=\0001\0\n\0b\0\n"s, "\xE9\0=\0001\0\n\0b\0\n\0"s}) {
    EXPECT_EQ(normalize_text(saved), "é=1\nb\n");
  }
}

TEST(NormalizeText, LosesNothingAtTheEdgesOfAnEncoding) {
  for (const auto& [saved, expected] : {std::pair{""s, ""s},
                                        {"\xFF\xFE"s, ""s},
                                        {"\xFE\xFF"s, ""s},
                                        {"\xEF\xBB\xBF"s, ""s},
                                        {"3"s, "3"s},
                                        {"3\0"s, "3"s},
                                        {"a=\xE9"s, "a=\xE9"s},
                                        {"\uFEFF\uFEFFa"s, "a"s},
                                        {"\xFF\xFE\x3D\xD8\x80\xDE\0\0\n\0"s, "🚀\0\n"s},
                                        {"\xFF\xFE\x80\xDE\n\0"s, "\uFFFD\n"s},
                                        {"\xFF\xFE\x3D\xD8\n\0"s, "\uFFFD\n"s},
                                        {"\xFF\xFE\n\0\x3D\xD8"s, "\n\uFFFD"s},
                                        {"\xFF\xFE\0\0\xE9\0\0\0\n\0\0\0"s, "é\n"s}})
    EXPECT_EQ(normalize_text(saved), expected);
}

TEST(FoldCase, KeepsBytesThatAreNoCharacter) {
  for (const auto& bytes : {"\xF4\x90\x80\x80"s, "\xF4\xBF\xBF\xBF"s, "\xF5\x80\x80\x80"s, "\xE9"s})
    EXPECT_EQ(fold_case("é" + bytes + "x"), "É" + bytes + "X");
}

TEST(EnvFile, TakesExportQuotesAndComments) {
  EXPECT_EQ(config::parse_env_file("# note\nexport A=1 # why\nB = 'a #b\\n'\nC=\"x\\ny\\\"\nz\" # "
                                   "c\nD=a#b$HOME\nE=\nF: two words\nG= # none",
                                   ".env"),
            (StringMap{{"A", "1"},
                       {"B", "a #b\\n"},
                       {"C", "x\ny\"\nz"},
                       {"D", "a#b$HOME"},
                       {"E", ""},
                       {"F", "two words"},
                       {"G", ""}}));
}

TEST(EnvFile, SaysWhereItIsWrongWithoutShowingValues) {
  for (const auto& [text, expected] :
       {std::pair{"A=1\nhunter2\n", ".secrets:2:1: expected NAME=VALUE"},
        {"A=\"hunter2\n", ".secrets:1:3: this quote is never closed"},
        {"A=1\nA=hunter2\n", ".secrets:2:1: \"A\" is a duplicate"},
        {"<<<<<<< HEAD\n", "merge conflict marker"},
        {"A='a'hunter2\n", ".secrets:1:6: text follows the closing quote"}}) {
    const auto parse = [&input = text] { return config::parse_env_file(input, ".secrets"); };
    EXPECT_THAT(parse, testing::ThrowsMessage<InvalidInput>(
                           AllOf(HasSubstr(expected), Not(HasSubstr("hunter2")))));
  }
}

TEST(Glob, SelectsAndOrdersFilesAsTheActionsToolkitDoes) {
  const TemporaryFolder folder;
  for (const char* name : {"b.txt", "a/z.txt", "a/.hidden", "a/deep/y.md", "c/x.txt"})
    folder.write(name, "");
  const auto found = [&](const Strings& patterns) {
    Strings names;
    for (const auto& path : glob_files(patterns, folder.path(), false))
      names.push_back(relative_path(path, folder.path()));
    return join(names, " ");
  };
  EXPECT_EQ(found({"**/*.txt"}), "a/z.txt b.txt c/x.txt");
  EXPECT_EQ(found({"c", "./b.txt"}), "c/x.txt b.txt");
  EXPECT_EQ(found({"a", "!**/*.md"}), "a/.hidden a/z.txt");
  EXPECT_EQ(found({"*/"}), "a/.hidden a/deep/y.md a/z.txt c/x.txt");
  EXPECT_EQ(found({folder.path("?.txt") + "\nmissing"}), "b.txt");
}

}  // namespace
}  // namespace heddle::test
