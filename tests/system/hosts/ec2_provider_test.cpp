// The EC2 provider, with the real aws program against moto's imitation of the API.

#include <fcntl.h>

#include <regex>

#include "rigs/paths.h"
#include "rigs/project.h"
#include "workflow/expr/json.h"

namespace heddle::test {
namespace {

/// Starts a moto of its own, and points `project.environment` at it.
class Ec2 : public testing::Test {
 protected:
  void SetUp() override {
    if (!only_loopback_exists())
      GTEST_SKIP() << "skipped: there is a network; use scripts/isolated.sh";
    auto program = get_variable("HEDDLE_TEST_MOTO");
    if (program.empty()) program = find_program("moto_server", get_variable("PATH"));
    if (program.empty()) GTEST_SKIP() << "skipped: there is no moto_server; set HEDDLE_TEST_MOTO";
    for (const char* tool : {"aws", "jq", "ssh", "ssh-keygen"}) {
      if (find_program(tool, get_variable("PATH")).empty())
        GTEST_SKIP() << "skipped: there is no " << tool;
    }

    overlay(project.environment, {{"AWS_EC2_METADATA_DISABLED", "true"},
                                  {"AWS_ACCESS_KEY_ID", "testing"},
                                  {"AWS_SECRET_ACCESS_KEY", "testing"},
                                  {"AWS_MAX_ATTEMPTS", "1"},
                                  {"AWS_REGION", "eu-west-1"},
                                  {"MOTO_EC2_LOAD_DEFAULT_AMIS", "false"},
                                  {"EC2_IMAGE", "ami-12345678"}});
    const auto log = open_file(project.path("../moto.log"), O_WRONLY | O_CREAT | O_APPEND);
    moto_ = spawn({"", {program, "-H", "127.0.0.1", "-p", "0"}, project.environment, ""},
                  {-1, log.get(), log.get()}, Grouping::own_group);
    std::string text;
    std::smatch url;
    ASSERT_TRUE(eventually([&] {
      text = read_file(project.path("../moto.log"), kMebibyte);
      return std::regex_search(text, url, std::regex(R"((http://127\.0\.0\.1:\d+)\D)"));
    })) << text;
    project.environment["AWS_ENDPOINT_URL"] = url[1];
  }
  void TearDown() override { stop_moto(); }

  void stop_moto() {
    if (moto_ == 0) return;
    ::kill(-moto_, SIGKILL);
    wait_for_exit(std::exchange(moto_, 0));
  }

  /// What `aws ec2 ARGUMENTS` prints.
  std::string ec2(const std::string& arguments, std::string_view region = "eu-west-1") const {
    return project.shell(
        cat("aws ec2 --endpoint-url $AWS_ENDPOINT_URL --region ", region, ' ', arguments));
  }
  /// Ended ones too.
  expr::Array instances(std::string_view region = "eu-west-1") const {
    return json(ec2("describe-instances --query 'Reservations[].Instances[]'", region)).array();
  }
  static expr::Value json(std::string_view text) {
    return expr::parse_json(text, expr::JsonDialect::standard);
  }

  std::string script = source_path("packaging/providers/ec2.sh");
  Project project;

 private:
  pid_t moto_ = 0;
};

/// Calls the script as heddle would.
class Ec2Script : public Ec2 {
 protected:
  Outcome call(const std::string& command, const StringMap& variables = {}) const {
    auto environment = project.environment;
    overlay(environment, {{"HEDDLE_INSTANCE", "heddle-3fa9"},
                          {"HEDDLE_PROFILE", "g5.xlarge"},
                          {"HEDDLE_TTL_SECONDS", "3600"}});
    overlay(environment, variables);
    auto result = capture({"", {script, command}, environment, project.path()});
    return {result.exit_code, std::move(result.out), std::move(result.err)};
  }
  Outcome stop_unfinished(StringMap variables = {}) const {
    variables["HEDDLE_STARTED"] = "false";
    return call("stop", variables);
  }

  expr::Value cloud_config(const expr::Value& instance,
                           std::string_view region = "eu-west-1") const {
    const auto text =
        ec2("describe-instance-attribute --attribute userData --output text "
            "--query UserData.Value --instance-id " +
                instance["InstanceId"].string() + " | base64 -d",
            region);
    EXPECT_EQ(first_line(text), "#cloud-config");
    return json(text.substr(text.find('\n')));
  }

  /// Runs the command of `bootcmd` or `runcmd` on an "instance" that is the folder ../instance.
  void boot(const expr::Value& commands) const {
    const auto stand_in = [&](const std::string& name, std::string_view body) {
      project.write("../instance/bin/" + name, cat("#!/bin/sh\n", body, '\n'));
    };
    stand_in("getent", R"(echo "$2:x:0:0::$PWD:/bin/sh")");
    stand_in("chown", "");
    for (const char* name : {"systemd-run", "poweroff"})
      stand_in(name, cat("echo ", name, R"( "$@" >>"$TRACE")"));
    std::string line = "cd ../instance && TMPDIR=$PWD PATH=$PWD/bin:$PATH";
    for (const auto& word : commands.array().at(0).array())
      line += ' ' + shell_quote(word.string());
    project.shell(line);
  }

  static StringMap tags_of(const expr::Value& resource) {
    StringMap tags;
    for (const auto& tag : resource["Tags"].array())
      tags[tag["Key"].string()] = tag["Value"].string();
    return tags;
  }

  std::string folder = project.path("../home/.local/state/heddle/ec2/heddle-3fa9");
};

TEST_F(Ec2Script, RentsOneInstanceThatEndsItselfAndHasAKnownKey) {
  project.environment["EC2_TYPES"] = "small=g4dn.xlarge big=p5.48xlarge";
  const auto started = call("start", {{"HEDDLE_PROFILE", "big"}});
  ASSERT_EQ(started.code, 0) << started.log();
  EXPECT_EQ(call("start", {{"HEDDLE_PROFILE", "big"}}).out, started.out);
  const auto all = instances();
  ASSERT_EQ(all.size(), 1U);
  const auto reply = started.json();
  EXPECT_EQ(reply["id"].string(), all[0]["InstanceId"].string());
  EXPECT_EQ(reply["ssh"].string(), "root@" + all[0]["PublicIpAddress"].string());
  EXPECT_EQ(reply["region"].string(), "eu-west-1");
  EXPECT_EQ(all[0]["InstanceType"].string(), "p5.48xlarge");
  EXPECT_EQ(all[0]["ClientToken"].string(), "heddle-3fa9-0");
  EXPECT_EQ(tags_of(all[0])["heddle:instance"], "heddle-3fa9");
  EXPECT_EQ(tags_of(json(ec2("describe-volumes --query 'Volumes[0]'"))), tags_of(all[0]));
  EXPECT_THAT(ec2("describe-instance-attribute --attribute instanceInitiatedShutdownBehavior "
                  "--instance-id " +
                  reply["id"].string()),
              HasSubstr("\"terminate\""));

  const auto config = cloud_config(all[0]);
  boot(config["bootcmd"]);
  const auto timer = words(project.trace().at(0), " =");
  ASSERT_THAT(timer, ElementsAre("systemd-run", "--no-block", "--on-boot", testing::_, "systemctl",
                                 "poweroff"));
  EXPECT_NEAR(std::stod(timer[3]) - std::stod(read_attribute("/proc/uptime")), 3500, 101);

  std::string ssh = "ssh -G -F none";
  for (const auto& word : reply["ssh-args"].array()) ssh += ' ' + shell_quote(word.string());
  EXPECT_THAT(
      split(project.shell(ssh + " instance"), '\n'),
      testing::IsSupersetOf(Strings{"stricthostkeychecking true", "hostkeyalias heddle-3fa9",
                                    "userknownhostsfile " + folder + "/known_hosts",
                                    "identityfile " + folder + "/client"}));
  project.write("host", config["ssh_keys"]["ed25519_private"].string());
  EXPECT_EQ(read_attribute(folder + "/known_hosts"),
            "heddle-3fa9 " + project.shell("chmod 600 host && ssh-keygen -yf host"));
  boot(config["runcmd"]);
  EXPECT_EQ(read_attribute(project.path("../instance/.ssh/authorized_keys")),
            project.shell("ssh-keygen -yf " + shell_quote(folder + "/client")));
  EXPECT_EQ(project.shell("stat -c %a " + shell_quote(folder)), "700");

  for (int i = 0; i < 2; ++i) EXPECT_EQ(call("stop", {{"HEDDLE_STARTED", "true"}}).code, 0);
  EXPECT_EQ(instances().at(0)["State"]["Name"].string(), "terminated");
  EXPECT_FALSE(exists(folder));
}

TEST_F(Ec2Script, StopWaitsForAnInstanceWhoseLaunchWasNeverAnswered) {
  EXPECT_EQ(stop_unfinished().code, 0);

  // An aws that loses each request to launch, and keeps it for the test to deliver late.
  const auto aws = shell_quote(find_program("aws", get_variable("PATH")));
  project.write("../bin/aws", cat(R"(#!/bin/bash
if [[ $2 == run-instances ]]; then
  cp "${4#file://}" request && sha256sum request >>"$TRACE"
  exit 255
fi
)",
                                  aws, R"( "$@" || exit
[[ ! -e deliver ]] || { rm deliver && )",
                                  aws, R"( ec2 run-instances --region eu-west-1 \
  --endpoint-url "$AWS_ENDPOINT_URL" --cli-input-json file://request >/dev/null; }
)"));
  const StringMap two_places = {{"HEDDLE_INPUT_AVAILABILITY_ZONES_CONFIG", "[{}, {}]"}};
  for (int i = 0; i < 2; ++i) EXPECT_THAT(call("start", two_places).err, HasSubstr("cannot tell"));
  const auto requests = project.trace();
  ASSERT_EQ(requests.size(), 2U);
  EXPECT_EQ(requests[0], requests[1]);

  project.write("deliver", "");
  EXPECT_EQ(stop_unfinished().code, 0);
  EXPECT_EQ(instances().at(0)["State"]["Name"].string(), "terminated");
}

TEST_F(Ec2Script, StopFailsWhileTheApiDoes) {
  project.environment["EC2_ADDRESS"] = "private";
  EXPECT_THAT(call("start").out, HasSubstr("root@10."));
  project.write("../bin/aws",
                cat("#!/bin/sh\n[ $2 != terminate-instances ] && exec ",
                    shell_quote(find_program("aws", get_variable("PATH"))), " \"$@\"\n"));
  EXPECT_NE(call("stop", {{"HEDDLE_STARTED", "true"}}).code, 0);
  stop_moto();
  EXPECT_NE(stop_unfinished().code, 0);
  EXPECT_TRUE(exists(folder));
  EXPECT_NE(stop_unfinished({{"HEDDLE_INSTANCE", "heddle-unknown"}}).code, 0);
}

TEST_F(Ec2Script, TakesTheActionsInputsAsTextAndTriesEachPlace) {
  project.write("secret", "ami-0badf11e");
  const std::string odd = "$(touch ran) `touch ran` 'é' --debug";
  const auto started = call(
      "start",
      {{"HEDDLE_INPUT_AVAILABILITY_ZONES_CONFIG",
        R"([{"subnetId": "--dry-run"}, {"region": "us-east-2"}])"},
       {"HEDDLE_INPUT_EC2_IMAGE_ID", "file://secret"},
       {"HEDDLE_INPUT_AWS_RESOURCE_TAGS", cat(R"([{"Key": "Name", "Value": ")", odd, "\"}]")},
       {"HEDDLE_INPUT_MARKET_TYPE", "spot"},
       {"HEDDLE_INPUT_EC2_VOLUME_SIZE", "200"},
       {"HEDDLE_INPUT_METADATA_OPTIONS", R"({"HttpTokens": "required"})"},
       {"HEDDLE_INPUT_PACKAGES", R"(["git"])"},
       {"HEDDLE_INPUT_PRE_RUNNER_SCRIPT", cat("echo ", shell_quote(odd), " >>\"$TRACE\"\nfalse")},
       {"HEDDLE_INPUT_KEY_NAME", "mine"}});
  ASSERT_EQ(started.code, 0) << started.log();
  EXPECT_THAT(started.err, HasSubstr("InvalidSubnetID.NotFound"));
  EXPECT_THAT(started.err, HasSubstr("HEDDLE_INPUT_KEY_NAME has no effect"));
  const auto instance = instances("us-east-2").at(0);
  EXPECT_EQ(instance["ImageId"].string(), "file://secret");
  EXPECT_EQ(tags_of(instance)["Name"], odd);
  EXPECT_EQ(instance["InstanceLifecycle"].string(), "spot");
  EXPECT_EQ(instance["MetadataOptions"]["HttpTokens"].string(), "required");
  EXPECT_EQ(ec2("describe-volumes --query 'Volumes[0].Size'", "us-east-2"), "200");

  const auto config = cloud_config(instance, "us-east-2");
  EXPECT_EQ(expr::to_json(config["packages"]), R"(["git"])");
  EXPECT_THAT(project.trace(), IsEmpty());
  boot(config["runcmd"]);
  EXPECT_THAT(project.trace(), ElementsAre(odd));
  EXPECT_THAT(read_attribute(project.path("../instance/.ssh/authorized_keys")),
              testing::StartsWith("restrict,command="));
  EXPECT_EQ(project.shell("find .. -name ran"), "");

  EXPECT_EQ(call("stop", {{"HEDDLE_STARTED", "true"}}).code, 0);
  EXPECT_EQ(instances("us-east-2").at(0)["State"]["Name"].string(), "terminated");
}

TEST_F(Ec2Script, RefusesBadSettingsWithoutAskingEc2) {
  stop_moto();
  for (const auto& [name, value, message] : std::vector<std::array<const char*, 3>>{
           {"EC2_IMAGE", "", "set EC2_IMAGE"},
           {"EC2_TYPES", "g4dn.xlarge", "add PROFILE=TYPE to EC2_TYPES"},
           {"HEDDLE_PROFILE", "big", "add PROFILE=TYPE to EC2_TYPES"},
           {"HEDDLE_INSTANCE", "../x", "HEDDLE_INSTANCE must be"},
           {"HEDDLE_INPUT_REGION", "--debug", "is not a region"},
           {"HEDDLE_INPUT_AVAILABILITY_ZONES_CONFIG", R"([{"region": "a/b"}])", "is not a region"},
           {"HEDDLE_INPUT_AWS_RESOURCE_TAGS", R"([{"Key": "heddle:instance", "Value": "x"}])",
            "aws-resource-tags must be"},
           {"HEDDLE_INPUT_AWS_RESOURCE_TAGS", "file://tags", "aws-resource-tags must be"},
           {"HEDDLE_INPUT_METADATA_OPTIONS", R"({"HttpEndpoint": "disabled"})", "the time limit"},
           {"HEDDLE_INPUT_BLOCK_DEVICE_MAPPINGS", R"([{"Ebs": {"DeleteOnTermination": false}}])",
            "outlives the instance"},
           {"HEDDLE_INPUT_EC2_VOLUME_SIZE", "large", "numbers of GiB"},
           {"HEDDLE_INPUT_RUN_RUNNER_AS_USER", "-oUser", "must be the name of a user"},
           {"HEDDLE_INPUT_MARKET_TYPE", "cheap", "market-type must be"},
           {"HEDDLE_INPUT_PACKAGES", R"(["-o"])", "packages must be"}}) {
    const auto outcome = call("start", {{name, value}});
    EXPECT_EQ(outcome.code, 1) << name;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_EQ(stop_unfinished().code, 0);
  EXPECT_FALSE(exists(folder));
}

TEST_F(Ec2Script, StopWithAnotherAccountsKeysIsNoSuccess) {
  ASSERT_EQ(call("start").code, 0);
  project.write("../home/.local/state/heddle/ec2/heddle-3fa9/account", "999\n");
  const auto outcome = call("stop");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("it is in the account 999"));
}

TEST_F(Ec2, TheActionRentsOneAndAFailedRunStillEndsIt) {
  // moto's instances do not exist, so this machine answers for them.
  project.write("../bin/ssh", "#!/bin/sh\nexec sh\n");
  project.write("../home/.config/heddle/config.yml", cat("providers: {ec2: {start: '", script,
                                                         " start', stop: '", script, " stop'}}\n"));
  project.write_workflow(R"yaml(on: push
jobs:
  start:
    runs-on: ubuntu-latest
    outputs: {label: "${{ steps.it.outputs.label }}", id: "${{ steps.it.outputs.ec2-instance-id }}"}
    steps: [{id: it, uses: machulav/ec2-github-runner@v2, with: {mode: start, ec2-instance-type: g5.xlarge}}]
  test:
    needs: start
    runs-on: ${{ needs.start.outputs.label }}
    steps: [run: 'echo ${{ needs.start.outputs.id }} >> "$TRACE"; exit 1']
)yaml");
  const auto outcome = project.heddle("run");
  EXPECT_EQ(outcome.code, 1);
  const auto all = instances();
  ASSERT_EQ(all.size(), 1U) << outcome.log();
  EXPECT_THAT(project.trace(), ElementsAre(all[0]["InstanceId"].string()));
  EXPECT_EQ(all[0]["State"]["Name"].string(), "terminated");
}

}  // namespace
}  // namespace heddle::test
