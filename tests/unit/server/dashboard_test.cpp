#include "dashboard_fixture.h"
#include "output/export/markup.h"

namespace heddle::test {
namespace {

constexpr const char* kMischief =
    "\"'></title></textarea><script>alert(1)</script>\\\n\x1b[2J\xff\xc0";

TEST_F(Dashboard, TheApiActsAndGivesTheCauseOfARefusal) {
  end_run(start_run("first"), Result::failure);
  const auto second = start_run("second");
  add_task("r", TaskState::running, 2);
  add_task("fork", TaskState::awaiting_approval).outcome.invalid = {{"ci.yml", "bad"}};
  const std::string dispatch = "/api/repositories/acme/kernels/dispatch";
  EXPECT_EQ(post("/api/runs/ACME/kernels/2/cancel").status, 202);
  EXPECT_EQ(post("/api/events/fork/approve").status, 202);
  EXPECT_EQ(post("/api/events/fork/retry").headers["Location"], "/api/events/new");
  EXPECT_EQ(parsed(post("/api/runs/acme/kernels/1/rerun").body)["event"].string(), "new");
  post("/api/runs/acme/kernels/1/rerun", R"({"failed_only": true})");
  post(dispatch, R"({"workflow": "ci.yml", "ref": "v1", "inputs": {"n": 3, "deep": true}})");
  EXPECT_THAT(server_api_.asked,
              ElementsAre("cancel r", "approve fork", "retry fork", "rerun acme/kernels 1 all",
                          "rerun acme/kernels 1 failed",
                          R"(dispatch acme/kernels ci.yml @v1 {"deep":"true","n":"3"})"));

  const auto cause = [&](const http::Response& answer) {
    return cat(answer.status, ' ', parsed(answer.body)["error"].string());
  };
  EXPECT_THAT(cause(post("/api/runs/acme/kernels/1/cancel")), StartsWith("409 run 1 has ended"));
  EXPECT_THAT(cause(post("/api/runs/acme/kernels/9/cancel")),
              StartsWith("404 acme/kernels has no run 9"));
  EXPECT_THAT(cause(post("/api/events/x/approve")), StartsWith("404 there is no event"));
  EXPECT_THAT(cause(post(dispatch, "{")), StartsWith("400 the body is not JSON"));
  EXPECT_THAT(cause(post(dispatch, "{}")), StartsWith("400 \"workflow\" must name"));
  EXPECT_THAT(cause(post(dispatch, R"({"input": {}})")), HasSubstr("did you mean \"inputs\""));
  EXPECT_THAT(cause(post(dispatch, R"({"inputs": {"a": []}})")), StartsWith("400 the input \"a\""));
  EXPECT_THAT(cause(post("/api/runs/acme/kernels/1/rerun", R"({"failed_only": "no"})")),
              StartsWith("400 \"failed_only\" must be"));
  EXPECT_THAT(cause(get("/api/runs/acme/kernel")),
              AllOf(StartsWith("404"), HasSubstr("did you mean")));
  EXPECT_THAT(cause(get("/api/runs/acme/kernels/..")), StartsWith("404 there is no run"));
  EXPECT_THAT(cause(get("/api/runs/acme/kernels/1/jobs/7/log")),
              StartsWith("404 run 1 has no job 7"));
  EXPECT_THAT(cause(get("/api/runs/acme/kernels?limit=-1")), StartsWith("400 limit must"));
  EXPECT_THAT(cause(get("/api/nothing")), StartsWith("404 there is nothing"));
  server_api_.refusal = "not now";
  EXPECT_EQ(cause(post("/api/events/fork/approve")), "409 not now");
  EXPECT_EQ(cause(post(dispatch, R"({"workflow": "ci.yml"})")), "422 not now");
  EXPECT_EQ(server_api_.asked.size(), 6U);

  EXPECT_EQ(json("/api/runs/acme/kernels/1")["conclusion"].string(), "failure");
  EXPECT_EQ(json("/api/runs/acme/kernels?limit=1").array().at(0)["conclusion"].string(), "running");
  EXPECT_EQ(json("/api/runs/acme/kernels?before=2").array().at(0)["subject"].string(), "first");
  EXPECT_EQ(json("/api/events/fork")["invalid"]["ci.yml"].string(), "bad");
  EXPECT_EQ(json("/api/events/r")["run"].to_string(), "2");
  EXPECT_EQ(json("/api/queue").array().at(1)["state"].string(), "awaiting-approval");
}

TEST_F(Dashboard, TheFrontPageOffersWhatEachEventNeeds) {
  end_run(start_run("An old one"), Result::success);
  const auto going = start_run("A new one");
  add_task("r", TaskState::running, 2);
  auto& fork = add_task("fork", TaskState::awaiting_approval).task;
  fork.commit = "0123456789abcdef";
  fork.pull_request = 7;
  fork.author = "a-stranger";
  add_task("broken", TaskState::done).outcome = {.verdict = server::Verdict::failed,
                                                 .note = "cannot fetch"};
  add_task("idle", TaskState::done).outcome = {.verdict = server::Verdict::idle,
                                               .note = "no path matches"};
  repository().troubles = {"statuses are refused"};
  EXPECT_THAT(page("/"), AllOf(HasSubstr(R"(href="/sign-in?next=/")"), Not(HasSubstr("<form"))));
  sign_in();
  const auto html = page("/");
  for (const auto* part : {"An old one", "A new one", R"(action="/runs/acme/kernels/2/cancel")",
                           R"(action="/events/fork/approve")", R"(action="/events/fork/cancel")",
                           ">0123456<", "by a-stranger", R"(action="/events/broken/retry")",
                           "cannot fetch", "no path matches", "statuses are refused"})
    EXPECT_THAT(html, HasSubstr(part));
  EXPECT_THAT(html, Not(HasSubstr("/events/idle/retry")));
  EXPECT_EQ(get("/events/r").headers["Location"], "/runs/acme/kernels/2");
  EXPECT_THAT(page("/events/fork"),
              AllOf(HasSubstr("Awaiting approval"), HasSubstr("data-refresh")));
}

TEST_F(Dashboard, AStepThatRunsBesideAnotherIsFollowedOnlyAsFarAsItsOwnOutput) {
  history::Journal journal(repository().runs_folder);
  journal.append(0, history::RunStarted{.run = journal.run(), .repository = "acme/kernels"});
  journal.append(1, history::JobStarted{"local"});
  journal.append(1, protocol::StepStarted{"serve"}, 1);
  journal.append(1, protocol::StepStarted{"test"}, 2);
  journal.append_log(1, "one\n");
  journal.flush();
  EXPECT_THAT(page("/runs/acme/kernels/1"), HasSubstr(R"(data-offset="4" data-step="2")"));
  journal.append_log(1, "two\n");
  journal.append(1, history::LogSwitched(), 1);
  journal.append_log(1, "listening\n");
  journal.flush();
  EXPECT_EQ(json("/runs/acme/kernels/1/jobs/1/tail?offset=4&step=2")["html"].string(),
            "<pre>\ntwo\n</pre>");
  EXPECT_THAT(page("/runs/acme/kernels/1"), AllOf(HasSubstr(R"(data-begin="0" data-end="8")"),
                                                  HasSubstr(R"(data-offset="18" data-step="1")")));
}

TEST_F(Dashboard, ALogIsFollowedByOffset) {
  auto journal = start_run("test");
  journal.append_log(1, "one\n");
  EXPECT_THAT(
      page("/runs/acme/kernels/1"),
      AllOf(HasSubstr(R"(id="job-1")"),
            HasSubstr(R"(data-follow="/runs/acme/kernels/1/jobs/1/tail" data-offset="4")")));
  journal.append_log(1, "<two>\nthr");
  const auto tail = json("/runs/acme/kernels/1/jobs/1/tail?offset=4");
  EXPECT_EQ(tail["html"].string(), "<pre>\n&lt;two&gt;\n</pre><pre class=\"unfinished\">thr</pre>");
  EXPECT_EQ(tail["offset"].to_string(), "10");
  EXPECT_THAT(page("/runs/acme/kernels/1"),
              AllOf(HasSubstr(R"(data-offset="10")"), HasSubstr(R"("unfinished">thr</pre>)")));
  EXPECT_EQ(json("/api/runs/acme/kernels/1/jobs/1/log")["unfinished_line"].string(), "thr");
  EXPECT_EQ(json("/runs/acme/kernels/1/jobs/1/tail?offset=10&end=12")["html"].string(),
            "<pre>\nth\n</pre>");
  EXPECT_EQ(get("/api/runs/acme/kernels/1/jobs/1/log?offset=99").status, 400);
  EXPECT_FALSE(json("/api/runs/acme/kernels/1/jobs/1/log")["complete"].truthy());

  std::string rest = "ee";
  for (std::size_t at = 0; at < kMebibyte / 2; ++at) rest += "€";
  rest += "\nlast\nunended";
  journal.append_log(1, rest);
  EXPECT_THAT(
      json("/runs/acme/kernels/1/jobs/1/tail?offset=10")["html"].string(),
      AllOf(HasSubstr("2 MiB left out"),
            testing::EndsWith("<pre>\nlast\n</pre><pre class=\"unfinished\">unended</pre>")));
  end_run(std::move(journal), Result::success);
  std::string whole;
  for (expr::Value part = expr::Object{{"next_offset", 0}}; !part["complete"].truthy();) {
    part = json("/api/runs/acme/kernels/1/jobs/1/log?offset=" + part["next_offset"].to_string());
    ASSERT_FALSE(part["text"].string().empty());
    whole += part["text"].string();
  }
  EXPECT_TRUE(whole == "one\n<two>\nthr" + rest);
  auto raw = get("/runs/acme/kernels/1/jobs/1/log");
  EXPECT_TRUE(raw.body == whole);
  EXPECT_EQ(raw.headers["Content-Type"], "text/plain; charset=utf-8");
  EXPECT_THAT(page("/runs/acme/kernels/1"),
              AllOf(Not(HasSubstr("data-follow")), Not(HasSubstr("data-refresh"))));
}

TEST_F(Dashboard, ArtifactsAreOnlyDownloaded) {
  end_run(start_run("test"), Result::success);
  save_artifact("artifacts", "résumé; a.html", "text/html");
  save_artifact("artifacts-2", "results", "application/zip");
  const auto list = json("/api/runs/acme/kernels/1/artifacts").array();
  ASSERT_EQ(list.size(), 2U);
  auto first = get(list[0]["download"].string());
  EXPECT_EQ(first.headers["Content-Type"], "application/octet-stream");
  EXPECT_EQ(first.headers["Content-Disposition"],
            "attachment; filename*=UTF-8''r%C3%A9sum%C3%A9%3B%20a.html");
  auto second = get(list[1]["download"].string());
  EXPECT_EQ(second.body, "<script>artifacts-2");
  EXPECT_THAT(second.headers["Content-Disposition"], testing::EndsWith("results.zip"));
  EXPECT_THAT(page("/runs/acme/kernels/1"), HasSubstr(list[1]["download"].string()));
  EXPECT_EQ(get("/runs/acme/kernels/1/artifacts/7").status, 404);
}

TEST_F(Dashboard, ASecretInAnArtifactsNameIsMasked) {
  end_run(start_run("test"), Result::success);
  save_artifact("artifacts", "wheel-walnut", "application/zip", "wheel-***");
  const auto list = get("/api/runs/acme/kernels/1/artifacts").body;
  auto download = get("/runs/acme/kernels/1/artifacts/1");
  EXPECT_EQ(download.body, "<script>artifacts");
  for (const auto& text :
       {list, page("/runs/acme/kernels/1"), download.headers["Content-Disposition"]})
    EXPECT_THAT(text, testing::AllOf(HasSubstr("wheel-"), Not(HasSubstr("walnut"))));
}

TEST_F(Dashboard, EachGpuHasItsHolderQueueAndHistory) {
  end_run(start_run("earlier job"), Result::success);
  list_gpus(R"([{"id": "GPU-a", "model": "H100", "state": "leased", "celsius": 61,
                 "holder": {"name": "the holder", "user": "ci"}, "queue": [{"name": "the next"}]},
                {"id": "GPU-b", "state": "quarantined", "fault": "Xid 79"}])");
  const auto html = page("/gpus");
  for (const auto* part : {"the holder (ci)", "the next", "61 °C", "Xid 79", "gpus clear GPU-b"})
    EXPECT_THAT(html, HasSubstr(part));
  EXPECT_THAT(html.substr(0, html.find("GPU-b")),
              HasSubstr(R"(<a href="/runs/acme/kernels/1#job-1">earlier job</a>)"));
  EXPECT_EQ(json("/api/gpus").array().size(), 2U);
  EXPECT_THAT(read_file(folder_.path("heddle.calls"), 1000),
              StartsWith("gpus --json --config=/etc/ci.yml\n"));

  folder_.write("broken", "#!/bin/sh\necho 'heddle: no driver' >&2; exit 2\n");
  options_.program = folder_.path("broken");
  EXPECT_THAT(page("/gpus"),
              AllOf(HasSubstr("cannot list the GPUs: no driver"), HasSubstr("earlier job")));
  EXPECT_EQ(get("/api/gpus").status, 503);
}

TEST_F(Dashboard, TrendsAreOfTheDefaultBranchByHardware) {
  const auto run = [&](double value, const std::string& model, const std::string& ref) {
    auto journal = start_run("bench", model, ref);
    measure(journal, "gemm", value);
    end_run(std::move(journal), Result::success);
  };
  EXPECT_THAT(page("/benchmarks"), HasSubstr("No run of the default branch"));
  run(1.11, "H100", "refs/heads/main");
  run(2.22, "MI300X", "refs/heads/main");
  run(3.33, "H100", "refs/heads/main");
  run(4.44, "H100", "refs/heads/topic");
  EXPECT_THAT(
      page("/benchmarks/acme/kernels"),
      AllOf(HasSubstr(">MI300X<"), HasSubstr("2.22"), HasSubstr(">H100<"), HasSubstr("3.33"),
            HasSubstr(R"(class="trend")"), Not(HasSubstr("1.11 s")), Not(HasSubstr("4.44 s"))));
}

TEST_F(Dashboard, InstancesAndTotalsAreShownAndCounted) {
  const auto in_use = rent("heddle-1", "job one");
  static_cast<void>(rent("heddle-2", "job two"));
  EXPECT_THAT(page("/instances"),
              AllOf(HasSubstr("job one"), HasSubstr("in use"), HasSubstr("left behind")));
  EXPECT_THAT(page("/api/instances"),
              AllOf(HasSubstr("heddle-2"), Not(HasSubstr("not-to-be-shown"))));
  repository().totals = {9, {{"failure", 2}}, 5, 1.5, 3, 7, 120.25, 60, 1};
  repository().unsent_statuses = 4;
  add_task("t", TaskState::queued);
  const auto lines =
      words(replace_all(page("/metrics"), R"(repository="acme/kernels")", "R"), "\n");
  EXPECT_THAT(
      lines,
      testing::IsSupersetOf(
          {R"(heddle_queue_events{R,state="queued"} 1)", "heddle_queue_wait_seconds_sum{R} 1.5",
           "heddle_queue_wait_seconds_count{R} 3", "heddle_job_wait_seconds_sum{R} 7",
           "heddle_gpu_held_seconds_total{R} 120.25", "heddle_gpu_used_seconds_total{R} 60",
           "heddle_gpu_quarantines_total{R} 1", R"(heddle_live_instances{state="in-use"} 1)",
           R"(heddle_live_instances{state="left-behind"} 1)", "heddle_unsent_statuses{R} 4",
           R"(heddle_runs_total{R,conclusion="failure"} 2)",
           R"(heddle_runs_total{R,conclusion="success"} 0)"}));
  server_api_.state.is_stopping = true;
  EXPECT_EQ(get("/healthz").status, 503);
}

TEST_F(Dashboard, TheDispatchFormSendsItsInputsAndKeepsThemIfRefused) {
  repository().workflows = {{.file = "ci.yml",
                             .events = {"workflow_dispatch"},
                             .inputs = {{"deep", "", "boolean", false, "true"},
                                        {"arch", "", "choice", true, "b", {"a", "b"}},
                                        {"size", "", "number"},
                                        {"note", "", "string", false, "none"}}},
                            {.file = "pushed.yml", .events = {"push"}}};
  server_api_.branches["v 1"] = repository().workflows;
  const auto form = sign_in() + "&workflow=ci.yml&ref=v+1&input.arch=a&input.size=&input.note=";
  EXPECT_THAT(page("/dispatch"),
              AllOf(HasSubstr(R"(name="input.deep" value="true" checked)"),
                    HasSubstr(R"(value="b" selected)"), Not(HasSubstr("pushed.yml"))));
  const std::string path = "/repositories/acme/kernels/dispatch";
  EXPECT_EQ(ask("POST", path, browser_, form).headers["Location"], "/events/new");
  EXPECT_THAT(
      server_api_.asked,
      ElementsAre(R"(dispatch acme/kernels ci.yml @v 1 {"arch":"a","deep":"false","note":""})"));
  server_api_.refusal = "no such ref";
  const auto refused = ask("POST", path, browser_, form);
  EXPECT_EQ(refused.status, 422);
  EXPECT_THAT(refused.body, AllOf(HasSubstr("no such ref"), HasSubstr(R"(value="v 1")"),
                                  HasSubstr(R"(value="a" selected)")));
}

TEST_F(Dashboard, TheDispatchFormHasItsBranchsInputsAndSendsLineEndsAsTyped) {
  const auto workflow = [](std::vector<server::DispatchInput> inputs) {
    return std::vector<server::WorkflowRow>{
        {.file = "ci.yml", .events = {"workflow_dispatch"}, .inputs = std::move(inputs)}};
  };
  repository().workflows =
      workflow({{"notes", "", "string", false, "a\nb"}, {"size", "", "number", false, "1"}});
  server_api_.branches["topic"] = workflow({{"notes", "", "string", false, "a\nb"},
                                            {"size", "", "number", false, "2"},
                                            {"deep", "", "boolean", false, "true"}});
  const auto key = sign_in();
  const auto send = [&](const std::string& html, const std::string& fields) {
    constexpr std::string_view kField = R"(name="shown-inputs" value=")";
    return ask("POST", "/repositories/acme/kernels/dispatch", browser_,
               cat(key, "&workflow=ci.yml&shown-inputs=",
                   html.substr(html.find(kField) + kField.size(), 16), fields));
  };
  const auto usual = page("/dispatch");
  EXPECT_THAT(usual, Not(HasSubstr("input.deep")));
  EXPECT_THAT(page("/dispatch?repository=acme/kernels&ref=topic"), HasSubstr("input.deep"));
  EXPECT_THAT(page("/dispatch?ref=typo"),
              AllOf(HasSubstr("no branch or tag typo"), HasSubstr(R"(name="ref" value="typo")")));
  EXPECT_EQ(json("/api/repositories/acme/kernels/workflows?ref=topic")
                .array()
                .at(0)["inputs"]
                .array()
                .size(),
            3U);

  const auto again = send(usual, "&ref=topic&input.notes=x%0D%0Ay&input.size=1");
  EXPECT_EQ(again.status, 422);
  EXPECT_THAT(again.body, AllOf(HasSubstr("has other inputs"), HasSubstr("x\ny</textarea>"),
                                HasSubstr(R"(name="input.size" value="2")"),
                                HasSubstr(R"(name="input.deep" value="true" checked)")));
  EXPECT_THAT(server_api_.asked, IsEmpty());
  EXPECT_EQ(send(again.body, "&ref=topic&input.notes=x%0D%0Ay&input.size=2").status, 303);
  post("/api/repositories/acme/kernels/dispatch",
       R"({"workflow": "ci.yml", "inputs": {"notes": "x\r\ny"}})");
  EXPECT_THAT(
      server_api_.asked,
      ElementsAre(
          R"(dispatch acme/kernels ci.yml @topic {"deep":"false","notes":"x\ny","size":"2"})",
          R"(dispatch acme/kernels ci.yml @ {"notes":"x\r\ny"})"));
}

TEST_F(Dashboard, TextStaysTextEverywhere) {
  const std::string text = kMischief;
  auto ended = start_run(text, text);
  measure(ended, text, 1);
  end_run(std::move(ended), Result::failure);
  auto going = start_run(text, text, text);
  going.append_log(1, cat(text, "\n##[group]", text, '\n'));
  for (const auto state : {TaskState::running, TaskState::awaiting_approval, TaskState::done}) {
    auto& row = add_task(name_of(state), state, state == TaskState::running ? 2 : 0);
    row.task = {
        1,    name_of(state), "acme/kernels", server::ServedEvent::push,       text, 1, text,
        text, text,           text,           state == TaskState::done ? 0 : 7};
    row.task.head_repository = row.task.head_branch = row.task.author = text;
    row.outcome.note = row.outcome.commit_author = text;
    if (state == TaskState::running) row.waiting_jobs = {{1, text, text}};
    row.outcome.invalid[text] = text;
  }
  repository().page = "javascript:alert(1)//";
  repository().troubles = {text};
  repository().workflows = {
      {text,
       text,
       {"workflow_dispatch", text},
       {text},
       {text},
       {{text, text, "string", true, text}, {text, text, "choice", true, text, {text}}}},
      {.fault = text}};
  const expr::Object ticket{{"name", text}, {"user", text}};
  list_gpus(expr::to_json(expr::Array{expr::Object{{"id", text},
                                                   {"model", text},
                                                   {"arch", text},
                                                   {"state", text},
                                                   {"fault", text},
                                                   {"holder", ticket}}}));
  const auto instance = rent("heddle-1", text);
  options_.version = text;
  sign_in();

  for (const auto& path :
       words("/ /runs/acme/kernels /runs/acme/kernels/1 /runs/acme/kernels/2 "
             "/events/awaiting-approval /events/done /gpus /instances /benchmarks "
             "/dispatch /<script>alert(1) /runs/<script>alert(1)/b")) {
    auto answer = get(path);
    EXPECT_EQ(answer.status, contains(path, "<") ? 404 : 200) << path;
    EXPECT_THAT(answer.body, AllOf(HasSubstr("&lt;script&gt;alert"), Not(HasSubstr("<script>")),
                                   Not(HasSubstr("\"'>")), Not(HasSubstr("javascript:"))))
        << path;
    EXPECT_TRUE(answer.body == output::valid_text(answer.body)) << path;
    EXPECT_THAT(answer.headers["Content-Security-Policy"],
                AllOf(HasSubstr("script-src 'self';"), HasSubstr("frame-ancestors 'none'")));
    EXPECT_EQ(answer.headers["X-Content-Type-Options"], "nosniff");
  }
  for (const auto& path :
       words("repositories runs/acme/kernels runs/acme/kernels/2 "
             "runs/acme/kernels/2/jobs/1/log queue events events/done gpus instances")) {
    const auto body = page("/api/" + path);
    EXPECT_THAT(expr::to_json(parsed(body)), HasSubstr("<script>alert(1)</script>")) << path;
    EXPECT_TRUE(body == output::valid_text(body)) << path;
  }
  EXPECT_THAT(page("/metrics"),
              HasSubstr(R"({version="\"'></title></textarea><script>alert(1)</script>\\\n��"} 1)"));
}

}  // namespace
}  // namespace heddle::test
