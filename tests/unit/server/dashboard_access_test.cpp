#include "dashboard_fixture.h"
#include "server/dashboard/access.h"
#include "server/state/signing.h"

namespace heddle::test {
namespace {

constexpr const char* kPathsOfRepository =
    "/runs/acme/kernels /runs/acme/kernels/1 /runs/acme/kernels/1/jobs/1/log "
    "/runs/acme/kernels/1/jobs/1/tail /runs/acme/kernels/1/artifacts/1 /events/held "
    "/benchmarks/acme/kernels /api/runs/acme/kernels /api/runs/acme/kernels/1 "
    "/api/runs/acme/kernels/1/jobs/1/log /api/runs/acme/kernels/1/artifacts /api/events/held";
constexpr const char* kPathsOfServer =
    "/ /gpus /instances /benchmarks /dispatch /metrics /api/repositories /api/queue /api/events "
    "/api/gpus /api/instances /api/repositories/acme/kernels/workflows";

TEST_F(Dashboard, WithoutTheTokenOnlyHealthIsShownAlsoOnLoopback) {
  end_run(start_run("test"), Result::success);
  save_artifact("artifacts", "results", "application/zip");
  add_task("held", TaskState::awaiting_approval);
  for (const auto& path : words(cat(kPathsOfRepository, ' ', kPathsOfServer))) {
    EXPECT_EQ(get(path).status, 200) << path;
    for (const auto* method : {"GET", "HEAD"}) {
      const auto answer = ask(method, path, {{"host", "localhost"}});
      EXPECT_EQ(answer.status, 401) << path;
      EXPECT_THAT(answer.body, AllOf(HasSubstr("serve.token"), HasSubstr("serve/token")));
    }
  }
  EXPECT_EQ(get_anonymously("/nowhere").status, 401);
  EXPECT_THAT(get_anonymously("/gpus").body,
              AllOf(HasSubstr(R"(name="next" value="/gpus")"), Not(HasSubstr("acme")),
                    Not(HasSubstr("1.2.3"))));
  EXPECT_THAT(get_anonymously("/dashboard.css").body,
              AllOf(HasSubstr(".timeline"), HasSubstr(".sign-in")));
  EXPECT_EQ(ask("GET", "/healthz", {{"host", "ci.example.com"}, {"via", "proxy"}}).body, "ok\n");
  EXPECT_EQ(ask("GET", "/", {{"authorization", cat("Bearer ", kToken, 'x')}}).status, 401);
  options_.token = "";
  EXPECT_EQ(ask("GET", "/", {{"authorization", "Bearer "}}).status, 401);
}

TEST_F(Dashboard, HealthFailsWhenEventsCannotBeStored) {
  server_api_.fault_of_storage = "cannot write /state/queue: No space left on device";
  const auto answer = get_anonymously("/healthz");
  EXPECT_EQ(answer.status, 503);
  EXPECT_EQ(answer.body, "events cannot be stored\n");
  EXPECT_THAT(get("/healthz").body, HasSubstr("No space left"));
  EXPECT_THAT(page("/"), HasSubstr("No space left"));
}

TEST_F(Dashboard, AnyoneReadsAPublicRepositoryAndNothingElse) {
  end_run(start_run("test"), Result::failure);
  save_artifact("artifacts", "results", "application/zip");
  add_task("held", TaskState::awaiting_approval);
  add_task("other", TaskState::queued).task.repository = "acme/closed";
  repository().is_public = true;
  server_api_.state.repositories.push_back({"acme/closed", "", repository().runs_folder, "main"});

  for (const auto& path : words(kPathsOfRepository)) {
    const auto answer = get_anonymously(path);
    EXPECT_EQ(answer.status, 200) << path;
    EXPECT_THAT(answer.body, Not(testing::AnyOf(HasSubstr("closed"), HasSubstr("<form"),
                                                HasSubstr("Rerun"), HasSubstr("/gpus"))))
        << path;
    // The answer must not tell whether a private repository or event exists.
    const auto refusal = [&](std::string_view name, std::string_view event) {
      const auto other =
          ask("GET", replace_all(replace_all(path, "kernels", name), "held", event), {});
      return cat(other.status, other.body);
    };
    EXPECT_THAT(refusal("closed", "other"), StartsWith("401")) << path;
    EXPECT_EQ(refusal("closed", "other"), refusal("unknown", "unknown")) << path;
  }
  for (const auto& path : words(kPathsOfServer))
    EXPECT_EQ(get_anonymously(path).status, 401) << path;
  for (const auto& path : words(
           "/runs/acme/kernels/1/rerun /runs/acme/kernels/1/cancel /runs/acme/kernels/1/force-stop "
           "/runs/acme/kernels/1/jobs/1/approve /runs/acme/kernels/1/jobs/1/reject "
           "/events/held/approve /events/held/cancel /events/held/force-stop /events/held/retry "
           "/repositories/acme/kernels/dispatch")) {
    EXPECT_EQ(ask("POST", path, {}).status, 401) << path;
    EXPECT_EQ(ask("POST", "/api" + path, {}).status, 401) << path;
  }
  EXPECT_THAT(server_api_.asked, IsEmpty());
}

TEST_F(Dashboard, APublicRepositoryTellsNothingOfTheMachines) {
  history::Journal journal(repository().runs_folder);
  journal.append(
      0, history::RunStarted{.run = 1, .ref = "refs/heads/main", .inputs = {{"key", "HUSH"}}});
  journal.append(0, history::Notice{"not using the host HUSH"});
  journal.append(0, history::InstanceStarted{"HUSH", "HUSH", "HUSH"});
  journal.append(0, history::InstanceEnded{"HUSH", "HUSH"});
  for (int job = 1; job <= 3; ++job)
    journal.append(job, history::JobAdded{cat(job), cat("job ", job), "CI"});
  journal.append(1, history::JobStarted{"HUSH"});
  journal.append(1, protocol::GpusLeased{{"HUSH"}, "H100"});
  journal.append(1, protocol::StepStarted{"step"});
  journal.append(1, protocol::GpuUsage{"HUSH"});
  journal.append(1, protocol::GpuQuarantined{"HUSH", "HUSH"});
  journal.append(1, history::Notice{"HUSH"});
  journal.append(1, history::JobJudged{.hardware = "HUSH", .notes = {"HUSH"}});
  journal.append(1, protocol::JobFinished{.message = "HUSH", .workspace = "HUSH"});
  journal.append(1, history::JobConcluded{Result::failure, "HUSH"});
  journal.append(2, protocol::JobWaiting{"waiting for 1 GPU: held by HUSH"});
  journal.append(3, history::JobConcluded{Result::skipped, "the hosts are HUSH", true});
  journal.flush();
  add_task("r", TaskState::running, 1).outcome.note = "HUSH";
  add_task("broken", TaskState::done).outcome = {.verdict = server::Verdict::failed,
                                                 .note = "cannot fetch HUSH"};
  repository().troubles = {"HUSH"};
  repository().is_public = true;
  folder_.write("runs/2/journal.jsonl", "damaged\ndamaged\n");

  for (const auto& path : words("/runs/acme/kernels /runs/acme/kernels/1 /events/broken "
                                "/api/runs/acme/kernels/1 /api/events/broken")) {
    EXPECT_THAT(page(path), HasSubstr("HUSH")) << path;
    const auto answer = get_anonymously(path);
    EXPECT_EQ(answer.status, 200) << path;
    EXPECT_THAT(answer.body, AllOf(Not(HasSubstr("HUSH")), Not(HasSubstr(folder_.path())))) << path;
  }
  EXPECT_THAT(get_anonymously("/runs/acme/kernels/1").body, HasSubstr("waiting for 1 GPU"));
  EXPECT_THAT(get_anonymously("/runs/acme/kernels/2").body, Not(HasSubstr(folder_.path())));
}

TEST_F(Dashboard, ALinkSignsInUntilItExpires) {
  const auto soon = static_cast<std::size_t>(wall_time()) + 600;
  const auto open = [&](const std::string& code) {
    return get_anonymously("/sign-in?code=" + code);
  };
  for (const auto& code :
       {server::sign_in_code(kToken, soon - 601), server::sign_in_code("other", soon),
        '9' + server::sign_in_code(kToken, soon), std::string(kToken)}) {
    EXPECT_EQ(open(code).status, 401) << code;
    EXPECT_FALSE(open(code).headers.contains("Set-Cookie")) << code;
  }
  browser_["cookie"] =
      words(open(server::sign_in_code(kToken, soon)).headers["Set-Cookie"], ";").at(0);
  EXPECT_EQ(get("/gpus").status, 200);
}

TEST_F(Dashboard, ABrowserSignsInAndActsOnlyThroughOurForms) {
  add_task("t", TaskState::queued);
  EXPECT_EQ(ask("POST", "/events/t/cancel", browser_).status, 401);
  EXPECT_EQ(ask("POST", "/api/events/t/cancel", {}).status, 401);
  EXPECT_EQ(ask("GET", "/events/t/cancel", bearer_).headers["Allow"], "POST");
  const auto wrong = ask("POST", "/sign-in", {}, "token=guess");
  EXPECT_EQ(wrong.status, 401);
  EXPECT_FALSE(wrong.headers.contains("Set-Cookie"));

  for (const auto& [next, place] : StringMap{{"/gpus", "/gpus"},
                                             {"//example.com", "/"},
                                             {"/%5Cexample.com", "/"},
                                             {"https://example.com", "/"},
                                             {"/%0D%0AX:1", "/"}}) {
    auto answer = ask("POST", "/sign-in", {}, cat("token=", kToken, "&next=", next));
    EXPECT_EQ(answer.headers["Location"], place);
    EXPECT_THAT(answer.headers["Set-Cookie"],
                AllOf(HasSubstr("HttpOnly; SameSite=Strict"), Not(HasSubstr(kToken))));
  }

  const auto key_of_another = sign_in();
  const auto key = sign_in();
  EXPECT_EQ(ask("POST", "/events/t/cancel", browser_).status, 403);
  EXPECT_EQ(ask("POST", "/api/events/t/cancel", browser_, "{}").status, 403);
  EXPECT_EQ(ask("POST", "/events/t/cancel", browser_, key_of_another).status, 403);
  EXPECT_EQ(ask("POST", "/events/t/cancel", {}, key).status, 401);
  EXPECT_THAT(server_api_.asked, IsEmpty());
  EXPECT_EQ(ask("POST", "/events/t/cancel", browser_, key).headers["Location"], "/events/t");
  EXPECT_THAT(server_api_.asked, ElementsAre("cancel t"));
  EXPECT_THAT(ask("POST", "/sign-out", browser_, key).headers["Set-Cookie"],
              HasSubstr("Max-Age=0"));

  const http::Request call{.headers = browser_};
  EXPECT_TRUE(dashboard::access_of(call, options_, wall_time() + (29 * 86'400)).may_read);
  EXPECT_FALSE(dashboard::access_of(call, options_, wall_time() + (31 * 86'400)).may_read);
  auto& cookie = browser_["cookie"];
  cookie.insert(cookie.rfind('=') + 1, "9");
  EXPECT_EQ(get("/").status, 401) << "a later expiry";
}

}  // namespace
}  // namespace heddle::test
