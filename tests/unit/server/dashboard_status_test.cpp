// What the dashboard says of runs, jobs and people, and what it offers for them.

#include "dashboard_fixture.h"
#include "output/html/svg_text.h"

namespace heddle::test {
namespace {

/// The part of a page from `begin` up to the next `end`.
std::string part_of(const std::string& html, std::string_view begin, std::string_view end) {
  const auto from = html.find(begin);
  return from == std::string::npos ? "" : html.substr(from, html.find(end, from) - from);
}

TEST_F(Dashboard, AnApprovalNamesTheAuthorsAndNotTheMaintainerWhoReopened) {
  auto& row = add_task("fork", TaskState::awaiting_approval);
  row.task.event = server::ServedEvent::pull_request;
  row.task.action = "reopened";
  row.task.actor = "maria";
  row.task.pull_request = 7;
  row.task.from_fork = true;
  row.task.head_repository = "stranger/kernels";
  row.task.author = "stranger";
  row.task.commit = "0123456789abcdef";
  row.outcome.commit_author = "Some Body";
  sign_in();
  for (const auto* path : {"/", "/events/fork", "/runs/acme/kernels"}) {
    const auto html = page(path);
    EXPECT_THAT(html, AllOf(Not(HasSubstr("maria")), HasSubstr("opened by stranger"),
                            HasSubstr(R"(href="https://example.com/stranger/kernels")"),
                            HasSubstr("/acme/kernels/pull/7/commits/0123456789abcdef\"")));
    EXPECT_THAT(part_of(html, "data-question", ">"),
                AllOf(HasSubstr("0123456789abcdef"), HasSubstr("stranger/kernels"),
                      HasSubstr("Some Body")));
  }
  EXPECT_EQ(json("/api/events/fork")["commit_author"].string(), "Some Body");
}

TEST_F(Dashboard, AForcedStopIsARequestOfItsOwnWithAQuestion) {
  const auto journal = start_run("test");
  auto& row = add_task("r", TaskState::running, 1);
  sign_in();
  EXPECT_THAT(page("/runs/acme/kernels/1"), Not(HasSubstr("force-stop")));
  row.is_cancelling = true;
  for (const auto* path : {"/", "/runs/acme/kernels/1"}) {
    EXPECT_THAT(page(path),
                AllOf(HasSubstr(R"(/1/force-stop" data-question=")"), Not(HasSubstr("/1/cancel"))));
  }
  for (const auto* path :
       {"runs/acme/kernels/1/cancel", "runs/acme/kernels/1/force-stop", "events/r/force-stop"})
    EXPECT_EQ(post(cat("/api/", path)).status, 202);
  EXPECT_THAT(server_api_.asked, ElementsAre("cancel r", "force-stop r", "force-stop r"));
}

TEST_F(Dashboard, AJobThatWaitsForItsEnvironmentIsApprovedOrRejected) {
  history::Journal journal(repository().runs_folder);
  journal.append(0, history::RunStarted{.run = 1});
  for (int job = 1; job <= 8; ++job)
    journal.append(job, history::JobAdded{cat(job), cat("job ", job)});
  journal.append(8, history::ApprovalAsked{});
  journal.flush();
  add_task("r", TaskState::awaiting_approval, 1).waiting_jobs = {{8, "job 8", "pypi"}};
  const auto key = sign_in();
  for (const auto* path : {"/", "/runs/acme/kernels/1"}) {
    EXPECT_THAT(page(path), AllOf(HasSubstr(R"(/1/jobs/8/approve" data-question=")"),
                                  HasSubstr("/1/jobs/8/reject"), HasSubstr("pypi"),
                                  Not(HasSubstr("/events/r/approve"))));
  }
  EXPECT_EQ(json("/api/events/r")["waiting_jobs"].array().at(0)["environment"].string(), "pypi");
  EXPECT_EQ(ask("POST", "/events/r/approve", browser_, key).status, 409) << "a stale form";
  server_api_.state.queue[0].task.from_fork = true;
  EXPECT_EQ(post("/api/events/r/approve").status, 409) << "a second approval of the commit";
  EXPECT_EQ(ask("POST", "/runs/acme/kernels/1/jobs/8/approve", browser_, key).status, 303);
  EXPECT_EQ(post("/api/runs/acme/kernels/1/jobs/8/reject").status, 202);
  EXPECT_THAT(server_api_.asked, ElementsAre("approve r job 8", "reject r job 8"));
}

TEST_F(Dashboard, AJobThatWaitsForAGpuIsNotCalledRunning) {
  history::Journal journal(repository().runs_folder);
  journal.append(0, history::RunStarted{
                        .run = 1, .inputs = {{"size", "4096"}, {"api_token", "quince-jelly"}}});
  journal.append(1, history::JobAdded{"test", "test", "Nightly"});
  journal.append(1, history::JobStarted{"local"});
  journal.append(1, protocol::JobWaiting{"waiting for 1 GPU", true});
  journal.flush();
  add_task("r", TaskState::running, 1);
  EXPECT_THAT(
      page("/runs/acme/kernels/1"),
      AllOf(HasSubstr("Run 1 is waiting"), HasSubstr("1 waiting"), Not(HasSubstr("running"))));
  EXPECT_THAT(part_of(page("/runs/acme/kernels/1"), R"(id="inputs")", "</section>"),
              AllOf(HasSubstr("size"), HasSubstr("4096"), Not(HasSubstr("quince"))));
  EXPECT_THAT(page("/"), HasSubstr("Nothing is running"));
  for (const auto* path : {"/", "/runs/acme/kernels"})
    EXPECT_THAT(page(path), AllOf(HasSubstr(R"(aria-label="waiting")"), HasSubstr("Nightly")));
  EXPECT_EQ(json("/api/runs/acme/kernels/1")["jobs"].array().at(0)["status"].string(), "waiting");

  journal.append(1, protocol::JobWaited{1});
  journal.flush();
  EXPECT_THAT(page("/runs/acme/kernels/1"), HasSubstr("Run 1 is running"));
}

TEST_F(Dashboard, ARegressionThatFailsNothingHasABadge) {
  auto journal = start_run("bench");
  history::JobJudged judged;
  judged.benchmarks = {{"tool", "gemm", "s", 2, 1, "regression", "fixed", 0.1, 1, "", {1}, {1}}};
  journal.append(1, judged);
  end_run(std::move(journal), Result::success);
  for (const auto* path : {"/", "/runs/acme/kernels", "/runs/acme/kernels/1"})
    EXPECT_THAT(page(path), HasSubstr(R"(<span class="badge bad">1 regression</span>)")) << path;
  EXPECT_THAT(page("/"), Not(HasSubstr(R"(aria-label="success")")));
}

TEST_F(Dashboard, RerunningAnOldCommitDoesNotHideTheHeadsRegression) {
  for (const auto& [commit, seconds] : {std::pair{1, 1.0}, {2, 1.0}, {3, 2.0}, {1, 1.0}}) {
    history::Journal journal(repository().runs_folder);
    journal.append(0, history::RunStarted{.run = journal.run(),
                                          .event = "push",
                                          .ref = "refs/heads/main",
                                          .commit = cat("commit", commit),
                                          .base = "refs/heads/main",
                                          .commit_time = 1000.0 * commit});
    journal.append(1, history::JobAdded{"test", "test", "CI", "ci.yml"});
    journal.append(1, history::JobStarted{"local"});
    measure(journal, "gemm", seconds);
    end_run(std::move(journal), Result::success);
  }
  EXPECT_THAT(page("/benchmarks"), AllOf(HasSubstr("<code>commit3</code>"), HasSubstr("+100"),
                                         HasSubstr(R"("badge bad">regression<)")));
}

TEST_F(Dashboard, LongLegsKeepWhatTellsThemApart) {
  history::Journal journal(repository().runs_folder);
  journal.append(0, history::RunStarted{.run = 1});
  const auto common = cat("ubuntu-22.04, ", std::string(90, 'x'), ", ");
  journal.append(1, history::JobAdded{"test", cat("test (", common, "sm_80, release)")});
  journal.append(2, history::JobAdded{"test", cat("test (", common, "sm_90, release)")});
  journal.flush();
  const auto graph = part_of(page("/runs/acme/kernels/1"), R"(id="jobs")", "</section>");
  EXPECT_THAT(graph,
              AllOf(HasSubstr("sm_80, release</tspan>"), HasSubstr("sm_90, release</tspan>")));
}

TEST(SvgText, WrappingLosesNothingAndSplitsNoCharacter) {
  EXPECT_THAT(output::wrap_text("", 100), ElementsAre(""));
  EXPECT_THAT(output::wrap_text("cuda-12.4, sm_80", 100), ElementsAre("cuda-12.4, ", "sm_80"));
  EXPECT_THAT(output::wrap_text("€€€", 30), ElementsAre("€€", "€"));
  EXPECT_THAT(output::wrap_text("€a", 1), ElementsAre("€", "a"));
}

}  // namespace
}  // namespace heddle::test
