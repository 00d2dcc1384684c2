#include "support/browser.h"
#include "support/serve_rig.h"

namespace heddle::test {
namespace {

using DashboardPage = ServeRig;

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
  serve("", "require-token: true",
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

}  // namespace
}  // namespace heddle::test
