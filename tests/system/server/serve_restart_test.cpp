// `heddle serve` across reloads, stops, crashes and power cuts.

#include <csignal>
#include <random>
#include <set>
#include <thread>

#include "rigs/serve_rig.h"

namespace heddle::test {
namespace {

using testing::Contains;

using Serve = ServeRig;

TEST_F(Serve, FaultySettingsStopNoServerAndLoseNoEvent) {
  write_on("push", "true");
  commit();
  serve();
  const std::string settings = "../home/.config/heddle/config.yml";
  shell(cat("cp ", settings, " ../good; sed -i s/api-token/absent/ ", settings));
  server->signal(SIGHUP);
  server->await("keeping the old settings");
  write("../absent", cat("# for the CI\n", kApiToken));
  server->signal(SIGHUP);
  server->await("give the token alone");
  write(settings, "serve: [");
  const auto commit = push();
  server->await("cannot read the settings");
  stop_server(SIGKILL);
  // As a power cut can leave it.
  shell(cat("cp ../good ", settings,
            "; truncate -s 0 ~/.local/state/heddle/serve/queue/*/outcome.json"));
  start_server();
  await_queue();
  EXPECT_THAT(verdicts(commit), ElementsAre("success ci / test (push)"));
}

TEST_F(Serve, RunsOutliveACrashAndAReloadAndAreResumedAfterAStop) {
  write_workflow(R"yaml(name: ci
on: push
jobs:
  build: {runs-on: ubuntu-latest, steps: [run: echo build >> "$TRACE"]}
  test: {needs: build, runs-on: ubuntu-latest, steps: [run: echo test $GITHUB_RUN_ATTEMPT >> "$TRACE"; await end]}
)yaml");
  commit();
  serve();
  const auto commit = push();
  await("test 1");
  stop_server(SIGKILL);
  start_server();
  server->await("run 1 has begun");
  server->signal(SIGHUP);
  EXPECT_TRUE(eventually([&] {
    return testing::Value(server->log(), testing::ContainsRegex("starting anew.*run 1 has begun"));
  }));
  EXPECT_EQ(stop_server(SIGTERM), 0);
  EXPECT_THAT(verdicts(commit), Contains("error ci / test (push)"));
  go("end");
  start_server();
  await_queue();
  EXPECT_THAT(trace(), ElementsAre("build", "test 1", "test 2"));
  EXPECT_THAT(verdicts(commit),
              ElementsAre("success ci / build (push)", "success ci / test (push)"));
}

TEST_F(Serve, WhatAPowerCutLeftIsTornDownAndReported) {
  write_workflow(R"yaml(name: ci
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - {uses: zama-ai/slab-github-runner@v1, with: {mode: start, backend: cloud, profile: big}}
      - run: echo working >> "$TRACE"; await never
)yaml");
  commit();
  serve(
      "", "",
      R"yaml(providers: {cloud: {start: 'echo "{\"host\": \"local\"}"', stop: 'echo stop >> "$TRACE"'}})yaml");
  const auto commit = push();
  await("working");
  cut_power();
  start_server();
  await("stop");
  await_queue();
  EXPECT_THAT(verdicts(commit), ElementsAre("error ci / test (push)", "error heddle (push)"));
  EXPECT_EQ(runs().size(), 1U);
}

TEST_F(Serve, AThousandDeliveriesAcrossKillsGiveOneRunEach) {
  constexpr int kDeliveries = 1000;
  write_workflow(R"yaml(on: push
jobs: {test: {runs-on: ubuntu-latest, steps: [run: 'echo ${{ github.event.nth }} >> "$TRACE"']}}
)yaml");
  commit();
  serve("", "max-runs: 4, statuses-per-minute: 100000");
  const auto fields = push_fields();
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): it has to repeat
  int kills = 0;
  // Deliveries and runs go on while the fuse burns.
  const auto until_killed = [&](int most_milliseconds, const std::function<void()>& work) {
    std::thread fuse([&, delay = std::uniform_int_distribution(0, most_milliseconds)(random)] {
      wait_for_input({}, delay);
      server->signal(SIGKILL);
    });
    work();
    fuse.join();
    server->finish();
    ++kills;
    start_server();
  };
  for (int next = 0; next < kDeliveries;) {
    until_killed(500, [&] {
      try {
        for (; next < kDeliveries; ++next) {
          const auto body = cat(R"({"repository": {"full_name": "example/project"}, "nth": )", next,
                                ", ", fields, '}');
          ASSERT_EQ(http::send(delivery("push", body, cat("id-", next)), {}).status / 100, 2);
        }
      } catch (const http::ConnectionError&) {
        return;  // that one is delivered again
      }
    });
  }
  while (trace().size() < kDeliveries * 9 / 10 && kills < 2000) until_killed(1500, [] {});
  await_queue();
  const auto ran = trace();
  EXPECT_EQ(ran.size(), std::size_t{kDeliveries});
  EXPECT_EQ(std::set(ran.begin(), ran.end()).size(), std::size_t{kDeliveries});
  EXPECT_EQ(runs().size(), std::size_t{kDeliveries});
  std::cout << kills << " kills\n";
}

}  // namespace
}  // namespace heddle::test
