#include "history/journal.h"

#include "output/terminal/summary.h"
#include "rigs/journal_records.h"
#include "rigs/paths.h"
#include "rigs/project.h"
#include "support/base/error.h"

namespace heddle::test {
namespace {

TEST(Journal, NumbersRunsEvenWithoutItsCounter) {
  const TemporaryFolder folder;
  EXPECT_EQ(history::Journal(folder.path()).run(), 1);
  EXPECT_EQ(history::Journal(folder.path()).run(), 2);
  folder.write("latest", "garbage");
  EXPECT_EQ(history::Journal(folder.path()).run(), 3);
}

TEST(Journal, ReadsEveryWholeRecordOfAFileCutAnywhere) {
  const TemporaryFolder folder;
  history::Journal journal(folder.path());
  journal.append(0, history::RunStarted{});
  journal.append_log(1, "abc\n");
  journal.append(1, protocol::Annotation{"error", "two\nlines", "", "a.cu", 3});
  journal.flush();
  const auto whole = read_file(journal.folder() + "/journal.jsonl", kMebibyte);
  const auto records = journal_records(journal.folder());
  EXPECT_EQ(records.at(1).log_size, 4U);
  EXPECT_EQ(std::get<protocol::Annotation>(records.at(1).fact).message, "two\nlines");

  for (std::size_t size = 0; size < whole.size(); ++size) {
    write_file(journal.folder() + "/journal.jsonl", whole.substr(0, size));
    EXPECT_EQ(journal_records(journal.folder()).size(), size > whole.find('\n') ? 1U : 0U);
  }
}

// Every later version must open this run as it is.
TEST(Journal, OpensARunOfFormat1) {
  const auto folder = source_path("tests/fixtures/run-format-1");
  history::RunView view;
  for (const auto& record : journal_records(folder)) view.apply(record);
  EXPECT_EQ(view.conclusion(), history::Status::failure);
  EXPECT_EQ(view.jobs.at(1).finished.outputs["arch"].string(), "80");
  EXPECT_THAT(summarize(view, folder, output::Palette(false)),
              AllOf(HasSubstr("ci.yml:10: step \"Test\": exit code 1\n      | warning: scan.cu:3: "
                              "slow\n      | testing with ***\n"),
                    HasSubstr("no host    windows"),
                    HasSubstr("test (90): Install (.github/workflows/ci.yml:9)")));
}

TEST(Journal, RefusesANewerFormat) {
  const TemporaryFolder folder;
  folder.write("journal.jsonl", R"({"time":1,"job":0,"log_size":0,"type":"run-started","format":2})"
                                "\n");
  EXPECT_THAT([&] { return journal_records(folder.path()); },
              testing::ThrowsMessage<Error>(HasSubstr("journal.jsonl:1: a newer heddle")));
}

}  // namespace
}  // namespace heddle::test
