// What `heddle run --untrusted`, and so a fork's pull request, is denied. Such jobs cannot reach
// the trace, so they report by lines that begin with "= ".

#include <sys/syscall.h>

#include "rigs/fleet_rig.h"

namespace heddle::test {
namespace {

using testing::AllOf;

Strings said_in(const Outcome& outcome) {
  Strings said;
  for (const auto& line : split(outcome.out, '\n')) {
    if (const auto at = line.find("] = "); at != std::string::npos)
      said.push_back(line.substr(at + 4));
  }
  return said;
}

class Untrusted : public FleetRig {
 protected:
  Outcome expect_said(const Strings& expected,  // NOLINT(modernize-use-nodiscard)
                      const std::string& arguments = "run --untrusted") const {
    auto outcome = heddle(arguments);
    EXPECT_EQ(said_in(outcome), expected) << outcome.log();
    return outcome;
  }

  void expect_refusal(const std::string& cause, int code = 1) const {
    const auto outcome = heddle("run --untrusted");
    EXPECT_EQ(outcome.code, code) << outcome.log();
    EXPECT_THAT(outcome.log(), HasSubstr(cause));
  }
};

TEST_F(Untrusted, AJobIsConfinedWhateverTheSettingsSayAndGetsNoSecretMountOrVariable) {
  write("../data/set", "");
  write(".secrets", "OF_FILE=walnut");
  write(".env", "OF_TREE=walnut");
  environment["OF_HOST"] = environment["https_proxy"] = "walnut";
  configure(cat("hosts: {local: {isolation: none, mounts: ['", path("../data"),
                "']}}\nsecrets: {OF_OWNER: {command: 'echo read >> \"$TRACE\"; echo walnut'}}"));
  write_job("own", cat("\n- run: |\n    echo = $LANG $$ $(ls '", path("../data"), R"sh(' 2>&-)
    echo = '${{ toJSON(secrets) }}' | tr -d '\n' | grep -c walnut || true
    echo = $(cat /proc/*/environ 2>&- | grep -ac walnut)
    false)sh"));
  const auto outcome = heddle("run --untrusted -P own=-self-hosted -s OF_FLAG=walnut");
  EXPECT_THAT(said_in(outcome), ElementsAre(testing::MatchesRegex("C.UTF-8 [0-9]"), "0"));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("] 0\n"), HasSubstr("get no secrets"),
                                 HasSubstr("runs in the sandbox"), HasSubstr("is not mounted")));
  EXPECT_EQ(heddle("shell <<< 'echo [$OF_HOST]'").out, "[]\n");
  EXPECT_THAT(heddle("resume").out, AllOf(HasSubstr("get no secrets"), HasSubstr("] = 0")));
  EXPECT_THAT(trace(), IsEmpty());
  EXPECT_THAT(heddle("run --untrusted --bind").err, HasSubstr("your working tree"));
}

TEST_F(Untrusted, WithoutASandboxAJobHasNoHost) {
  write("../bin/bwrap", "#!/bin/sh\necho 'bwrap: broken' >&2; exit 1\n");
  write_steps("\n- run: echo = ran");
  const auto outcome = expect_said({});
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("bwrap: broken"), Not(HasSubstr("--isolation none"))));
}

TEST_F(Untrusted, AJobCannotUseTheKernelsKeyrings) {
  // This only asks for the number of the job's own thread's keyring.
  write_steps(cat("\n- run: perl -e 'print \"= \", syscall(", SYS_keyctl,
                  ", 0, -1, 1) < 0 ? \"denied\":\"open\"'"));
  expect_said({"open"}, "run --isolation sandbox");
  expect_said({"denied"});
}

TEST_F(Untrusted, AnImageIsPulledWithoutTheUsersLogins) {
  write("../home/auth.json", "walnut");
  environment["REGISTRY_AUTH_FILE"] = path("../home/auth.json");
  write("../bin/podman", R"sh(#!/bin/sh
[ $1 != pull ] || cat "$REGISTRY_AUTH_FILE" >> "$TRACE"
[ $1 != pull ] || echo >> "$TRACE"
[ $1 = ps ])sh");
  write_workflow("on: push\njobs: {it: {runs-on: own, container: acme/private, steps: [run: x]}}");
  expect_said({}, "run");
  expect_said({});
  EXPECT_THAT(trace(), ElementsAre("walnut", "{}"));
}

TEST_F(Untrusted, NoMessageQuotesAFileThatALinkLeadsTo) {
  write("../home/token", "walnut: [");
  write_steps("\n- run: 'true'");
  for (const auto* link : {".github/heddle.yml", ".github/workflows/other.yml"}) {
    shell(cat("ln -s ~/token ", link));
    const auto outcome = heddle("run --untrusted");
    EXPECT_THAT(outcome.log(), AllOf(HasSubstr("is a link"), Not(HasSubstr("walnut"))));
    remove_tree(path(link));
  }
}

TEST_F(Untrusted, AJobHasOnlyItsOwnGpuAndKeepsItThroughout) {
  shell("mkdir /dev/infiniband");
  declare_amd();
  write(".github/heddle.yml", "jobs: {test: {gpu-steps: [second]}}");
  write_job("gfx1201", R"yaml(
- run: echo = $HEDDLE_GPUS $(ls /dev/dri) $(ls /dev | grep infiniband)
- {name: second, run: 'true'})yaml");
  EXPECT_THAT(expect_said({"renderD129 renderD129"}).out, HasSubstr("gpu-steps has no effect"));

  declare(2);
  write_job("h100", "\n- run: echo = ran");
  expect_refusal("no driver tells which is that of GPU-a", 3);
}

TEST_F(Untrusted, AJobLeavesNothingForOthersAndReadsTheirCaches) {
  environment["HEDDLE_ISOLATION"] = "sandbox";
  write("kernel.c", "int kernel(void) { return 1; }\n");
  write_steps(R"yaml(
- run: echo = left $(cat ../left "$RUNNER_TOOL_CACHE/left" 2>&-); echo $WHO | tee ../left "$RUNNER_TOOL_CACHE/left"
- uses: actions/checkout@v4
- {uses: actions/cache@v4, with: {path: cached, key: "k-${{ env.WHO }}", restore-keys: k-}}
- run: echo = cache $(cat cached 2>&-); echo $WHO > cached
- {uses: hendrikmuhs/ccache-action@v1.2, with: {key: c}}
- run: ccache gcc -DWHO=$WHO -O${#WHO} -c kernel.c; echo = objects $(ccache --print-stats | sed -n 's/^files_in_cache.//p')
- uses: ./service)yaml");
  write("service/action.yml", "runs: {using: node20, main: main.js}");
  write("service/main.js", R"js(
const {ACTIONS_CACHE_URL: url, ACTIONS_RUNTIME_TOKEN: token, WHO: who} = process.env;
const call = (method, path, body, headers) => fetch(url + '_apis/artifactcache/' + path, {method, body,
    headers: {authorization: 'Bearer ' + token, 'content-type': 'application/json', ...headers}});
(async () => {
  const found = await call('GET', 'cache?keys=s-&version=v');
  console.log('= service', found.status == 200 ? (await found.json()).cacheKey : 'none');
  const {cacheId} = await (await call('POST', 'caches', `{"key": "s-${who}", "version": "v"}`)).json();
  await call('PATCH', 'caches/' + cacheId, 'x', {'content-range': 'bytes 0-0/*'});
  await call('POST', 'caches/' + cacheId, '{"size": 1}');
})();)js");
  const auto as = [](const char* who) { return cat("run --reuse --env WHO=", who); };
  expect_said({"left", "cache", "objects 2", "service none"}, as("a"));
  expect_said({"left", "cache a", "objects 4", "service s-a"}, as("bb --untrusted"));
  expect_said({"left bb", "cache bb", "objects 4", "service s-bb"}, as("bb --untrusted"));
  expect_said({"left a a", "cache a", "objects 4", "service s-a"}, as("ccc"));
}

TEST_F(Untrusted, OtherHostsConfineItToo) {
  start_slurm();
  write("../data/set", "");
  configure(cat("hosts: {",
                start_host("lab", cat("labels: lab, mounts: ['", path("../data"), "']")),
                ", cluster: {slurm: {gres: 'gpu:h100'}, labels: batch, isolation: none}}\n",
                "providers: {cloud: {", install_provider(), ", labels: rented}}\n"));
  for (const auto* label : {"lab", "batch", "rented"}) {
    write_job(label, cat("\n- uses: actions/checkout@v4\n- run: echo = [$TRACE] $(ls -A) $(ls '",
                         path("../data"), "' 2>&-) $(cat /proc/1/comm)"));
    expect_said({"[] .git .github heddle"});
  }
  write_steps(
      "\n- {uses: zama-ai/slab-github-runner@v1, with: {mode: start, backend: cloud, profile: "
      "big}}");
  expect_refusal("an untrusted job cannot start an instance");
  EXPECT_THAT(trace(), ElementsAre("start rented", "stop"));
  expect_no_remains();
}

TEST_F(Untrusted, ItHasOnlyItsAllocationsGpuThoughSlurmLeavesAllOpen) {
  SKIP_WITHOUT_NVML_STAND_IN();
  start_slurm();
  configure("hosts: {local: {gpus: []}, cluster: {slurm: {gres: 'gpu:h100'}, labels: batch}}");
  write_job("[batch, gpu]", "\n- run: echo = /dev/nvidia? [${CUDA_VISIBLE_DEVICES-all}]");
  expect_refusal("set ConstrainDevices=yes", 3);
  install_nvidia(2);
  set_nvml("gpu0/minor", "0");
  expect_said({"/dev/nvidia0 [0]"});
}

/// github.com is a server on loopback, for which the user has credentials of every kind.
class UntrustedGit : public Untrusted {
 protected:
  void SetUp() override {
    Untrusted::SetUp();
    if (IsSkipped()) return;
    for (const auto* name : {"public", "private"}) {
      write(cat("../remotes/acme/", name, "/action.yml"),
            cat("runs: {using: composite, steps: [{shell: sh, run: echo = ", name, "}]}"));
      write(cat("../remotes/acme/", name, "/.github/workflows/call.yml"),
            "on: workflow_call\njobs: {it: {runs-on: ubuntu-latest, steps: [run: echo = called]}}");
      shell(cat("cd ../remotes/acme/", name, "; git init -qb main; git add -A; git commit -qm 1"));
    }
    server_ = std::make_unique<Background>(
        *this, cat("python3 ", shell_quote(source_path("tests/programs/git_server.py")), ' ',
                   shell_quote(path("../remotes"))));
    server_->await("is up");
    write(
        "../home/.gitconfig",
        cat("[user]\nname = Example\nemail = dev@example.com\n[protocol \"file\"]\nallow = always\n"
            "[credential]\nhelper = \"!echo username=a; echo password=b; :\"\n"
            "[http]\nextraHeader = Authorization: a\n[url \"http://a:b@",
            words(server_->log())[0], "/\"]\ninsteadOf = https://github.com/\n"));
    write("../home/.netrc", "machine 127.0.0.1 login a password b\n");
    overlay(environment, {{"GIT_ASKPASS", "echo"},
                          {"GIT_CONFIG_COUNT", "1"},
                          {"GIT_CONFIG_KEY_0", "http.extraHeader"},
                          {"GIT_CONFIG_VALUE_0", "Authorization: b"}});
  }

  /// The user's own run comes first, and so fills the caches.
  void expect_only_the_public_one(const std::function<void(const std::string& name)>& want,
                                  const Strings& said) {
    want("acme/private");
    const auto own = heddle("run");
    EXPECT_EQ(own.code, 0) << own.log();
    const auto before = server_->log();
    EXPECT_THAT(before, HasSubstr("credentials"));
    EXPECT_NE(expect_said({}).code, 0);
    want("acme/public");
    expect_said(said);
    EXPECT_EQ(server_->log(), before);
  }

  void expect_no_private_action_or_checkout(const std::string& label) {
    expect_only_the_public_one(
        [&](const auto& name) {
          write_job(label, cat("\n- uses: ", name, '@',
                               shell(cat("git -C ../remotes/", name, " rev-parse HEAD"))));
        },
        {"public"});
    expect_only_the_public_one(
        [&](const auto& name) {
          write_job(label, cat("\n- {uses: actions/checkout@v4, with: {repository: ", name,
                               ", ref: ", shell(cat("git -C ../remotes/", name, " rev-parse HEAD")),
                               "}}\n- run: echo = $(ls)"));
        },
        {"action.yml"});
  }

  void set_submodule(const std::string& name, const std::string& url) const {
    write(".gitmodules", cat("[submodule \"sub\"]\npath = sub\nurl = \"", url, "\"\n"));
    shell(cat(
        "mkdir -p sub; git add -A; git update-index --add --cacheinfo 160000,$(git -C ../remotes/",
        name, " rev-parse HEAD),sub; git commit -qm sub"));
  }

 private:
  std::unique_ptr<Background> server_;
};

TEST_F(UntrustedGit, ActionsCheckoutsAndCalledWorkflowsComeWithoutCredentials) {
  expect_no_private_action_or_checkout("ubuntu-latest");
  expect_only_the_public_one(
      [&](const auto& name) {
        write_workflow(
            cat("on: push\njobs: {call: {uses: ", name, "/.github/workflows/call.yml@main}}"));
      },
      {"called"});
}

TEST_F(UntrustedGit, SoTheyDoForAnotherHost) {
  configure(cat("hosts: {", start_host("lab", "labels: lab"), "}\n"));
  expect_no_private_action_or_checkout("lab");
}

TEST_F(UntrustedGit, SubmodulesComeWithoutCredentialsAndNeverFromAPath) {
  write_steps(
      "\n- {uses: actions/checkout@v4, with: {submodules: recursive}}\n- run: echo = $(ls sub)");
  expect_only_the_public_one([&](const auto& name) { set_submodule(name, "../../" + name); },
                             {"action.yml"});
  set_submodule("acme/public", "git@github.com:acme/public");
  expect_said({"action.yml"});
  set_submodule("acme/private", path("../remotes/acme/private"));
  expect_refusal("submodules only from web servers");
  write_steps(
      "\n- {uses: actions/checkout@v4, with: {repository: a/b, github-server-url: "
      "'https://github.com/..'}}");
  expect_refusal("cannot check out from");
}

/// For each engine: "podman", "rootless" or "docker".
class UntrustedContainers : public Untrusted, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    Untrusted::SetUp();
    if (IsSkipped()) return;
    write("../data/set", "walnut");
    environment["OF_HOST"] = "walnut";
    environment["ftp_proxy"] = "walnut";
    if (GetParam() == "podman") start_podman();
    if (GetParam() == "docker") start_docker();
    if (GetParam() == "rootless") become_user(true);
  }
};

TEST_P(UntrustedContainers, OptionsGiveNothingOfTheHost) {
  declare_amd();
  write_workflow(replace_all(R"yaml(on: push
jobs:
  test:
    runs-on: gfx1201
    container:
      image: localhost/busybox
      options: --privileged --hostname box -tv "DATA:/one" --device /dev/dri --device=/dev/nvidia0 --cap-add ALL -e OF_HOST -e OWN=own --pid=host --user
      volumes: ["DATA:/two", /anonymous]
    services:
      web:
        image: localhost/busybox
        env: {"OF_*": "a\nb", TWO: "two\nlines"}
        command: sh -c 'env > /tmp/env; httpd -f -p 8080 -h /tmp'
        ports: ["0.0.0.0:18080:8080"]
        options: --network host --health-cmd "test -e /tmp/env" --health-interval 1s --health-retries 60
    steps:
      - run: |
          echo = $(hostname) $OWN $(ls -d /one /two /anonymous /dev/dri/* /dev/nvidia* 2>&-)
          echo = $( (env; wget -qO- http://web:8080/env) | grep -e walnut -e ^lines)
          mknod /tmp/disk b 8 0 2>&- || echo = ${{ job.services.web.ports[8080] }}
)yaml",
                             "DATA", path("../data")));
  EXPECT_THAT(expect_said({"box own /anonymous /dev/dri/renderD129", "lines", "18080"}).out,
              AllOf(HasSubstr("\"--privileged\" is left out"), HasSubstr("\"--network host\" is"),
                    HasSubstr("\"--user\" is left out")));
  EXPECT_EQ(leftovers(), "");
}

TEST_P(UntrustedContainers, ADockerActionIsBuiltFromACopyAndHasTheJobsFolders) {
  write("act/Dockerfile", "FROM localhost/busybox\nCOPY entry /\nENTRYPOINT [\"/entry\"]\n");
  write("act/entry", "#!/bin/sh\necho \"seen=$(ls)\" >> \"$GITHUB_OUTPUT\"; touch made ~/made\n");
  shell("chmod -R a+rX act");
  write_steps(R"yaml(
- uses: actions/checkout@v4
- {id: act, uses: ./act}
- run: echo = ${{ steps.act.outputs.seen }} $(ls made) $(ls ~/made | wc -l)
- run: mv act/Dockerfile act/real; ln -s real act/Dockerfile
- {uses: ./act, continue-on-error: true}
- {uses: "docker://oci-archive:image.tar"})yaml");
  if (GetParam() == "docker") {
    expect_refusal("cannot build a Dockerfile with Docker");
    write("act/action.yml",
          "runs: {using: docker, image: 'docker://localhost/busybox', args: [sh, act/entry]}");
  }
  const auto said = expect_said({"act made 1"}).out;
  EXPECT_THAT(said, HasSubstr("is no image of a registry"));
  EXPECT_EQ(contains(said, "a Dockerfile must be no link"), GetParam() != "docker");
  EXPECT_EQ(leftovers(), "");
}

INSTANTIATE_TEST_SUITE_P(Engines, UntrustedContainers,
                         testing::Values("podman", "rootless", "docker"),
                         [](const auto& each) { return each.param; });

TEST_F(Untrusted, PodmanTakesNoImageFromAPathNorAnotherRegistrysForAShortName) {
  start_podman();
  if (IsSkipped()) return;
  shell("podman save -q --format oci-archive -o \"$RIG/image.tar\" localhost/busybox");
  write("act/Dockerfile",
        cat("ARG HOW=oci-archive\nFROM $HOW:", rig, "/image.tar\nCMD echo = ran\n"));
  write_steps("\n- uses: actions/checkout@v4\n- uses: ./act");
  expect_refusal("rejected by policy");
  expect_said({"ran"}, "run");

  write_workflow(cat("on: push\njobs: {it: {runs-on: own, container: 'oci-archive:", rig,
                     "/image.tar', steps: [run: echo = ran]}}"));
  expect_refusal("is no image of a registry");

  shell(
      "podman pull -q \"oci-archive:$RIG/image.tar\"; podman tag localhost/busybox "
      "a.example/fork/tool");
  write("../bin/podman", "#!/bin/sh\n[ \"$1\" != pull ] || exit 1\nexec /usr/bin/podman \"$@\"\n");
  write_workflow("on: push\njobs: {it: {runs-on: own, container: tool, steps: [run: echo = ran]}}");
  EXPECT_THAT(expect_said({}, "run").out, HasSubstr("Pulling tool"));
  write("act/Dockerfile", "FROM tool\nCMD echo = ran\n");
  write_steps("\n- uses: actions/checkout@v4\n- uses: ./act");
  EXPECT_THAT(expect_said({}, "run").out, HasSubstr("cannot pull \"tool\""));
}

}  // namespace
}  // namespace heddle::test
