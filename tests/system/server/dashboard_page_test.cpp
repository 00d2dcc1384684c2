#include <csignal>

#include "rigs/browser.h"
#include "rigs/serve_rig.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"

namespace heddle::test {
namespace {

using testing::AllOf;

constexpr const char* kServeFolder = "../home/.local/state/heddle/serve";

class DashboardPage : public ServeRig {
 protected:
  void sign_in(Browser& browser, const std::string& page) const {
    browser.open(url + page);
    browser.await_text("main", "serve/token");
    browser.evaluate(cat("document.querySelector('[name=token]').value = '", kDashboardToken, "'"));
    browser.press("Sign in");
    browser.await_text("nav", "Sign out");
  }

  /// Presses a button that asks first, gives that answer, and returns the question.
  static std::string answer(Browser& browser, const std::string& label, bool yes) {
    browser.await("document.readyState === 'complete'");
    browser.evaluate(
        cat("sessionStorage.question = '';"
            "confirm = (text) => (sessionStorage.question = text, ",
            yes ? "true" : "false", ')'));
    browser.press(label);
    browser.await("sessionStorage.question");
    return browser.evaluate("sessionStorage.question").string();
  }
};

TEST_F(DashboardPage, ABrowserSignsInFollowsALogCancelsAndReruns) {
  write_workflow(R"yaml(name: ci
on: push
jobs:
  build: {runs-on: ubuntu-latest, steps: [run: echo built | tee -a "$TRACE"]}
  test:
    needs: build
    runs-on: h100
    steps:
      - run: |
          echo "first line"; await second
          printf '\033[31m<img src=x> \377 second line\n'; await flood
          for round in 1 2 3 4 5; do seq -f "$round %0100g" 1200; await "round-$round"; done
          await end
)yaml");
  serve("", "",
        "hosts: {local: {isolation: none, gpus: [{id: GPU-a, vendor: nvidia, model: H100}]}}");
  const auto commit = push();
  ASSERT_THAT(await_statuses(commit, 3), testing::Contains("pending ci / test (push)"));
  const auto link = github.statuses(commit).back()["target_url"].string();

  Browser browser;
  browser.open(link);
  browser.await_text("main", "serve/token");
  browser.evaluate(cat("document.querySelector('[name=token]').value = '", kDashboardToken, "'"));
  browser.press("Sign in");
  browser.await_text("[data-follow]", "first line");
  EXPECT_EQ(browser.evaluate("location.href").string(), link);
  EXPECT_EQ(browser.evaluate("document.cookie").string(), "");

  // A link on another site comes without the cookie.
  browser.open(
      cat("data:text/html,<main><a href='", replace_all(link, "#", "%23"), "'>Details</a>"));
  browser.press("Details");
  browser.await_text("[data-follow]", "first line");

  browser.evaluate("window.log = document.querySelector('[data-follow]')");
  go("second");
  browser.await_text("[data-follow] .ink1", "<img src=x> \uFFFD second line");
  EXPECT_EQ(browser.evaluate("log.innerText.match(/first line\\n/g).length").to_string(), "1");
  go("flood");
  for (int round = 1; round <= 5; ++round) {
    browser.await(cat("/^", round, " 0+1200$/m.test(log.innerText)"));
    go(cat("round-", round));
  }
  EXPECT_TRUE(browser.evaluate("log.isConnected && log.textContent.length <= 400000").truthy());

  browser.press("Cancel");
  browser.await_text("h1", "Run 1 was cancelled");
  go("end");
  browser.press("Rerun failed");
  browser.await_text("h1", "Run 2 passed");
  EXPECT_THAT(trace(), ElementsAre("built"));
  EXPECT_THAT(call("/runs/example/project/2/jobs/1/log").body, HasSubstr("built\n"));

  browser.open(url + "/gpus");
  browser.await_text(".device .holds", "example/project, run 2");
  browser.await_text(".device header", "GPU-a");
}

TEST_F(DashboardPage, ALiveLogShowsAnUnfinishedLineAndStaysOpenWhenItsStepEnds) {
  write_workflow(R"yaml(on: push
jobs:
  other: {runs-on: ubuntu-latest, steps: [run: "true"]}
  test:
    runs-on: ubuntu-latest
    steps:
      - run: |
          printf 'compiling...'; await more
          printf ' done\n'; seq -f "line %0100g" 600; await end
          printf 'last words'
      - run: await finish
)yaml");
  serve();
  push();
  Browser browser;
  ASSERT_TRUE(eventually([&] { return call("/api/runs/example/project/1").status == 200; }));
  sign_in(browser, "/runs/example/project/1");
  browser.await_text("[data-follow] .unfinished", "compiling...");
  browser.evaluate("window.log = document.querySelector('[data-follow]:has(.unfinished)')");
  go("more");
  browser.await("/^line 0+600$/m.test(log.innerText)");
  go("end");
  browser.await("log.innerText.includes('last words') && !('follow' in log.dataset)");
  go("finish");
  browser.await_text("h1", "Run 1 passed");
  EXPECT_TRUE(browser.evaluate("log.isConnected && log.checkVisibility()").truthy());
  // The server's excerpt of a step that has passed lacks the middle, where a reader may be.
  EXPECT_EQ(browser.evaluate("log.innerText.match(/^line 0/gm).length").to_string(), "600");
  EXPECT_EQ(browser.evaluate("log.innerText.match(/^compiling.*/gm).join()").string(),
            "compiling... done");
}

TEST_F(DashboardPage, ASecondCancelSparesTheCleanUpAndARerunIsLinked) {
  write_steps(R"yaml(
      - run: echo began >>"$TRACE"; await again
      - if: always()
        run: echo cleaning >>"$TRACE"; await first; echo spared >>"$TRACE"; await again
)yaml");
  serve();
  push();
  await("began");
  Browser browser;
  sign_in(browser, "/runs/example/project/1");
  browser.press("Cancel");
  await("cleaning");
  EXPECT_EQ(call("/api/runs/example/project/1/cancel", "{}").status, 202);
  browser.await_text(".actions", "Force stop");
  EXPECT_THAT(answer(browser, "Force stop", false), HasSubstr("clean-up"));
  go("first");
  await("spared");
  answer(browser, "Force stop", true);
  browser.await_text("h1", "Run 1 was cancelled");

  go("again");
  browser.press("Rerun failed");
  browser.await_text("h1", "Run 2 passed");
  browser.press("run 1");
  browser.await_text(".successor", "run 2");
  EXPECT_THAT(browser.evaluate("document.body.innerText").string(), Not(HasSubstr("Rerun")));
  EXPECT_EQ(call("/api/runs/example/project/1/rerun", R"({"failed_only": true})").status, 409);
  const auto first = call("/api/runs/example/project/1").body;
  EXPECT_EQ(expr::parse_json(first, expr::JsonDialect::standard)["successor"]["run"].to_string(),
            "2");
}

TEST_F(DashboardPage, TheDispatchFormTakesABranchsInputsAndTheRunShowsThem) {
  const auto workflow = [](std::string_view more) {
    return cat(R"yaml(on:
  workflow_dispatch:
    inputs:
      notes: {default: "one\ntwo"}
      )yaml",
               more, R"yaml(
jobs:
  test:
    runs-on: ubuntu-latest
    env: {NOTES: "${{ inputs.notes }}", ARCH: "${{ inputs.arch }}"}
    steps: [run: 'echo "${NOTES@Q} $ARCH" >>"$TRACE"']
)yaml");
  };
  write_workflow(workflow(""));
  commit();
  shell("git checkout -qb topic");
  write_workflow(workflow("arch: {type: choice, options: [sm_80, sm_90], default: sm_90}"));
  commit();
  shell("git checkout -q main");
  serve();
  ASSERT_TRUE(eventually([&] { return contains(call("/api/repositories").body, "notes"); }));
  Browser browser;
  sign_in(browser, "/dispatch");
  browser.await(R"js(document.readyState === 'complete' && (() => {
    const fields = document.querySelector('form.fields').elements;
    fields['input.notes'].value += '\nthree';
    fields.ref.value = 'topic';
    return fields.ref.dispatchEvent(new Event('change', {bubbles: true}));
  })())js");
  browser.await("document.querySelector('select').value === 'sm_90'");
  browser.press("Run workflow");
  browser.await_text("h1", "Run 1 passed");
  EXPECT_THAT(trace(), ElementsAre(R"($'one\ntwo\nthree' sm_90)"));
  browser.await_text("#inputs", "one\ntwo\nthree");
  browser.await_text("#inputs", "sm_90");
}

TEST_F(DashboardPage, AnyoneSeesAPublicRepositorysWaitsAndTheOwnerApproves) {
  write_workflow(R"yaml(on: [push, pull_request]
jobs:
  publish: {if: github.event_name == 'push', runs-on: ubuntu-latest, environment: pypi, steps: [run: echo published >>"$TRACE"]}
  deploy: {if: github.event_name == 'push', runs-on: ubuntu-latest, environment: site, steps: [run: echo deployed >>"$TRACE"]}
)yaml");
  serve("public: true");
  push();
  Browser browser;
  ASSERT_TRUE(eventually([&] { return contains(call("/api/queue").body, "\"site\""); }));
  browser.open(url + "/runs/example/project/1");
  browser.await_text("h1", "Run 1 is waiting");
  browser.await_text("#approvals", "pypi");
  EXPECT_TRUE(browser.evaluate("document.forms.length === 0").truthy());

  sign_in(browser, "/");
  EXPECT_THAT(answer(browser, "Approve", true), AllOf(HasSubstr("publish"), HasSubstr("pypi")));
  await("published");
  browser.await("!document.querySelector('#approvals').innerText.includes('pypi')");
  EXPECT_THAT(answer(browser, "Reject", true), HasSubstr("deploy"));
  browser.await_text("h1", "Run 1 failed");
  EXPECT_THAT(trace(), ElementsAre("published"));

  shell("git checkout -qb topic; git commit -q --allow-empty -m fork --author 'Some Body <a@b>'");
  deliver("pull_request", pull_request_fields({.from_fork = true, .sender = "author"}));
  ASSERT_THAT(await_statuses(head(), 1), ElementsAre("pending approval"));
  deliver("pull_request", pull_request_fields({.action = "reopened", .from_fork = true}));
  ASSERT_EQ(await_statuses(head(), 2).size(), 2U);
  browser.open(github.statuses(head())[0]["target_url"].string());
  browser.press("Go to the later event");
  browser.await_text(".origin", "Some Body");
  browser.await_text(".origin", "author/project");
  EXPECT_THAT(answer(browser, "Approve", true),
              AllOf(HasSubstr(head()), HasSubstr("Some Body"), Not(HasSubstr("maintainer"))));
  await_queue();
  EXPECT_EQ(runs().size(), 2U);
}

TEST_F(DashboardPage, AnInvalidWorkflowIsNotGreenAndItsErrorLasts) {
  write_steps("\n- run: 'true'");
  write(".github/workflows/broken.yml", "on: push\njobs: {test: {runs-on: x, stepz: []}}\n");
  serve();
  push();
  await_queue();
  stop_server(SIGTERM);
  // The run's folder outlasts the server's record of its event.
  remove_tree(path(cat(kServeFolder, "/done")));
  start_server();
  for (const auto* page : {"/", "/runs/example/project", "/runs/example/project/1"})
    EXPECT_THAT(call(page).body, AllOf(HasSubstr("1 invalid workflow"), HasSubstr("stepz")))
        << page;
  EXPECT_THAT(call("/").body, Not(HasSubstr(R"(aria-label="success")")));
  EXPECT_THAT(call("/api/runs/example/project").body, HasSubstr("stepz"));
}

TEST_F(DashboardPage, ItsOwnTokenIsNeededOnLoopbackAndIsHiddenFromJobs) {
  environment.erase("HEDDLE_ISOLATION");
  const auto token_file = path(cat(kServeFolder, "/token"));
  write_steps(cat("\n- run: cat '", token_file, "' || echo hidden-$((6 * 7)); env\n"));
  configure(cat("serve: {repositories: {example/project: {url: '", path(),
                "', webhook-secret: {env: HOOK}}}}\n"));
  start_server();
  push();
  await_queue();
  const auto token = read_attribute(token_file);
  const auto get_log = [&](const StringMap& headers) {
    return http::send({"GET", url + "/runs/example/project/1/jobs/1/log", headers}, {});
  };
  EXPECT_EQ(get_log({}).status, 401);
  EXPECT_THAT(get_log({{"Authorization", "Bearer " + token}}).body,
              AllOf(HasSubstr("hidden-42"), Not(HasSubstr(token))));
  EXPECT_THAT(server->log(),
              AllOf(HasSubstr(token_file), Not(HasSubstr(token)), Not(HasSubstr("code="))));
}

}  // namespace
}  // namespace heddle::test
