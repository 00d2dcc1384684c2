#include "rigs/cases.h"

#include "rigs/paths.h"
#include "rigs/project.h"

namespace heddle::test {
namespace {

constexpr std::size_t kNumberedShards = 7;

}  // namespace

Strings cases_in(std::string_view folders) {
  Strings cases;
  for (const auto& folder : words(folders)) {
    for (const auto& file : files_in(source_path("tests/cases/" + folder), ".case"))
      cases.push_back(cat(folder, '/', file));
  }
  return cases;
}

Strings conformance_shards() {
  Strings shards = {"pipelines"};
  for (std::size_t number = 0; number < kNumberedShards; ++number) shards.push_back(cat(number));
  return shards;
}

Strings cases_of_shard(const std::string& shard) {
  if (shard == "pipelines") return cases_in(shard);
  const auto all = cases_in("runtime reported");
  Strings cases;
  for (auto at = std::stoul(shard); at < all.size(); at += kNumberedShards)
    cases.push_back(all[at]);
  return cases;
}

std::string reason_to_skip(std::string_view name) {
  if (!name.starts_with("pipelines")) return "";
  if (!is_directory(shared_path("pipelines")))
    return "there is no folder ../shared with other people's test data";
  return only_loopback_exists() ? "" : "a reference pipeline runs only in a private network";
}

std::string expect_case_to_pass(const std::string& name, const std::string& where,
                                const StringMap& environment) {
  // A version manager's python3 takes longer to start than most cases take to run.
  Strings argv = {find_program("python3", "/usr/bin:" + get_variable("PATH")),
                  source_path("tests/cases/run.py"),
                  "--verbose",
                  "--pipelines=" + shared_path("pipelines"),
                  program_path(),
                  source_path("tests/cases/" + name)};
  if (!where.empty()) argv.push_back("--where=" + where);
  const auto result = capture({"", argv, environment, ""});
  EXPECT_EQ(result.exit_code, 0) << name << '\n' << result.out << result.err;
  EXPECT_THAT(result.out, testing::EndsWith("\n1 passed, 0 failed\n"));
  return result.out;
}

}  // namespace heddle::test
