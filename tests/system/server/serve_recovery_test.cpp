// Cancelling and resuming under `heddle serve`, and its mirror and its storage when they fail.

#include <csignal>

#include "rigs/serve_rig.h"

namespace heddle::test {
namespace {

class ServeRecovery : public ServeRig {
 protected:
  static constexpr const char* kMirror = "~/.local/state/heddle/serve/repositories/example/project";

  void write_with_clean_up() const {
    write_workflow(R"yaml(name: ci
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: echo "work $GITHUB_RUN_ATTEMPT" >> "$TRACE"; await work
      - {if: always(), run: 'echo "cleaning $GITHUB_RUN_ATTEMPT" >> "$TRACE"; await clean; echo cleaned >> "$TRACE"'}
)yaml");
    commit();
  }
  /// Starts the server through `script`, which gets the command as its arguments.
  void start_under(std::string_view script) {
    write("../bin/under", cat("#!/bin/bash\nset -- ", shell_quote(environment["HEDDLE"]),
                              " \"$@\"\n", script, '\n'));
    environment["HEDDLE"] = path("../bin/under");
    serve();
  }
  [[nodiscard]] int post(int run, std::string_view action, const std::string& body = "{}") const {
    return call(cat("/api/runs/example/project/", run, '/', action), body).status;
  }
};

TEST_F(ServeRecovery, ASecondCancelLetsTheCleanUpFinishAlsoAfterARestart) {
  write_with_clean_up();
  serve();
  push();
  await("work 1");
  server->await("run 1 has begun");
  EXPECT_EQ(post(1, "force-stop"), 409);
  EXPECT_EQ(post(1, "cancel"), 202);
  await("cleaning 1");
  EXPECT_EQ(post(1, "cancel"), 202);
  stop_server(SIGKILL);
  start_server();
  server->await("run 1 has begun");
  EXPECT_EQ(post(1, "cancel"), 202);
  server->signal(SIGTERM);
  server->await("cancelling 1 run");
  go("clean");
  EXPECT_EQ(server->finish(), 0);
  start_server();
  await_queue();
  EXPECT_THAT(trace(), ElementsAre("work 1", "cleaning 1", "cleaned"));
}

TEST_F(ServeRecovery, AForcedStopEndsTheCleanUp) {
  write_with_clean_up();
  serve();
  push();
  await("work 1");
  server->await("run 1 has begun");
  EXPECT_EQ(post(1, "cancel"), 202);
  EXPECT_EQ(post(1, "force-stop"), 202);
  await_queue();
  EXPECT_THAT(trace(), Not(testing::Contains("cleaned")));
}

TEST_F(ServeRecovery, ARunIsResumedOnceAfterASecondSignalAndCannotBeRerunBesideThat) {
  write_with_clean_up();
  serve();
  push();
  await("work 1");
  server->signal(SIGTERM);
  await("cleaning 1");
  EXPECT_EQ(stop_server(SIGTERM), 0);
  go("clean");
  // The statuses are left for yet another server, which so comes to the end of run 1 again.
  github.is_down = true;
  start_server();
  await("work 2");
  stop_server(SIGKILL);
  github.is_down = false;
  start_server();
  const std::string failed_only = R"({"failed_only": true})";
  EXPECT_EQ(post(1, "rerun", failed_only), 409);
  EXPECT_EQ(post(1, "rerun"), 409);
  go("work");
  await_queue();
  EXPECT_EQ(post(1, "rerun", failed_only), 409);
  EXPECT_THAT(call("/runs/example/project/1").body, HasSubstr("/runs/example/project/2"));
  EXPECT_EQ(runs().size(), 2U);
  EXPECT_EQ(post(1, "rerun"), 202);
  await("work 3");
  await_queue();
}

TEST_F(ServeRecovery, ARerunThatWasStoredWithoutALinkGetsOne) {
  write_on("push", "false");
  commit();
  serve();
  push();
  await_queue();
  const std::string failed_only = R"({"failed_only": true})";
  EXPECT_EQ(post(1, "rerun", failed_only), 202);
  await_queue();
  stop_server(SIGTERM);
  shell(cat("rm ~/.local/state/heddle/runs/*/1/successor.json ", kMirror, "/has-successors"));
  start_server();
  EXPECT_EQ(post(1, "rerun", failed_only), 409);
}

TEST_F(ServeRecovery, ADamagedMirrorIsFetchedAnew) {
  write_on("push", "cat file >> \"$TRACE\"");
  commit();
  serve();
  server->await("serves ");
  for (const char* damage :
       {"truncate -s 100 objects/pack/*.pack", "rm objects/pack/*.pack", "echo x > HEAD",
        "echo x > refs/remotes/origin/main", "echo '[' > config", "rm -r objects"}) {
    shell(cat("cd ", kMirror, "/.git; chmod -R u+w objects; ", damage));
    write("file", cat(damage, '\n'));
    const auto commit = push();
    await_queue();
    EXPECT_THAT(verdicts(commit), ElementsAre("success ci / test (push)")) << damage;
  }
}

TEST_F(ServeRecovery, TheMirrorDropsOldPullRequestsButForTheCommitsOfItsRuns) {
  write_on("pull_request", "true");
  commit();
  shell("git checkout -qb topic; git commit -q --allow-empty -m t");
  serve();
  deliver("pull_request", pull_request_fields({}));
  await_queue();
  stop_server(SIGTERM);
  shell(cat("git -C ", kMirror, " update-ref refs/heddle/runs/99 refs/pull/7/head; cp -r ", kMirror,
            ' ', kMirror, "-unserved"));
  serve("", "max-age: 0.001s");
  EXPECT_TRUE(eventually([&] {
    return shell(cat("git -C ", kMirror,
                     " for-each-ref --format='%(refname)' refs/pull refs/heddle; ls ", kMirror,
                     "-unserved/.git")) == "refs/heddle/runs/1";
  }));
  EXPECT_EQ(post(1, "rerun"), 202);
  server->await("run 2: success");
}

TEST_F(ServeRecovery, HealthFailsWhileEventsCannotBeStored) {
  write_on("push", "true");
  commit();
  serve();
  EXPECT_EQ(call("/healthz").status, 200);
  shell("cd ~/.local/state/heddle/serve; rm -rf queue; touch queue");
  EXPECT_EQ(call("/healthz").status, 503);
  shell("rm ~/.local/state/heddle/serve/queue");
  EXPECT_EQ(call("/healthz").status, 200);
}

TEST_F(ServeRecovery, HealthFailsOnAFullDiskAndNoEventIsTakenThatCannotBeStored) {
  if (!shell("unshare --mount true 2>&1 || true").empty())
    GTEST_SKIP() << "skipped: this user cannot make a mount namespace";
  write_on("push", "true");
  commit();
  start_under(
      "mkdir -p ~/.local/state; exec unshare --mount bash -c "
      R"sh('mount -t tmpfs -o size=8m none ~/.local/state; exec "$@"' - "$@")sh");
  EXPECT_EQ(call("/healthz").status, 200);
  const auto filler = cat("\"/proc/", server->pid(), "/root$HOME/.local/state/filler\"");
  shell("! cat /dev/zero > " + filler);
  EXPECT_EQ(call("/healthz").status, 503);
  const auto event =
      cat(R"({"repository": {"full_name": "example/project"}, )", push_fields(), '}');
  EXPECT_GE(http::send(delivery("push", event), {}).status, 500);
  shell("rm " + filler);
  EXPECT_EQ(call("/healthz").status, 200);
  EXPECT_THAT(await_statuses(push(), 2), testing::Contains("success ci / test (push)"));
}

TEST_F(ServeRecovery, AReaderOfItsOutputThatPausesStopsNothing) {
  write_on("push", "true");
  commit();
  // The reader takes the line with the address, and then the pipe is filled and never read.
  start_under(R"sh(mkfifo ~/pipe; exec 3<> ~/pipe
(IFS= read -r line <&3; until [[ $line == *webhook* ]]; do IFS= read -r line <&3; done
 ! dd if=/dev/zero of=~/pipe bs=1 oflag=nonblock 2> /dev/null; echo "$line") &
exec "$@" > ~/pipe 2>&1)sh");
  EXPECT_THAT(await_statuses(push(), 2), testing::Contains("success ci / test (push)"));
  EXPECT_EQ(stop_server(SIGTERM), 0);
}

}  // namespace
}  // namespace heddle::test
