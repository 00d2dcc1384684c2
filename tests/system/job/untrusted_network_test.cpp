// The network of an untrusted job. Every address here belongs to one of two network namespaces that
// the test has made: the host's, and the outside behind its default route.

#include <list>

#include "rigs/fleet_rig.h"

namespace heddle::test {
namespace {

using testing::AllOf;

/// Prints the names of the web servers that answer: the outside, the host's loopback by three ways,
/// and a link-local address beyond the host and on it.
constexpr std::string_view kNetworkProbe =
    "echo = $(for at in 10.97.0.9 127.0.0.1 10.0.2.2 10.0.2.3 169.254.7.7 169.254.8.8; do "
    "busybox timeout 5 busybox wget -qO- http://$at:8000/ 2>&-; done; true)";

class UntrustedNetwork : public FleetRig {
 protected:
  void SetUp() override {
    FleetRig::SetUp();
    if (IsSkipped()) return;
    before_network();
    if (IsSkipped()) return;
    shell(R"sh(ip netns add outside; ip link add eth0 type veth peer name eth0 netns outside
ip addr add 10.97.0.2/24 dev eth0; ip addr add 169.254.8.8/32 dev eth0; ip link set eth0 up
for at in 10.97.0.1/24 10.97.0.9/24 169.254.7.7/32; do ip -n outside addr add $at dev eth0; done
ip -n outside link set eth0 up; ip route add default via 10.97.0.1
echo 'nameserver 127.0.0.53' > "$RIG/resolv.conf"; mount --bind "$RIG/resolv.conf" /etc/resolv.conf)sh");
    serve("outside", "10.97.0.9", "ip netns exec outside ");
    serve("beyond", "169.254.7.7", "ip netns exec outside ");
    serve("link-local", "169.254.8.8");
    serve("loopback", "127.0.0.1");
  }

  void TearDown() override {
    servers.clear();
    FleetRig::TearDown();
  }

  virtual void before_network() {}

  void serve(const std::string& name, const std::string& address, const std::string& where = "") {
    make_directories(cat(rig, '/', name));
    write_file(cat(rig, '/', name, "/index.html"), name + '\n');
    servers.emplace_back(*this,
                         cat(where, "busybox httpd -f -p ", address, ":8000 -h ", rig, '/', name));
    shell(cat("until busybox wget -qO- http://", address, ":8000/ 2>&-; do sleep 0.02; done"));
  }

  /// Jobs report by lines that begin with "= ".
  void expect_said(const Strings& expected, const std::string& flags = "--untrusted") const {
    const auto outcome = heddle("run " + flags);
    Strings said;
    for (const auto& line : split(outcome.out, '\n')) {
      if (const auto at = line.find("] = "); at != kNotFound) said.push_back(line.substr(at + 4));
    }
    EXPECT_EQ(said, expected) << outcome.log();
    EXPECT_EQ(outcome.code, 0) << outcome.log();
  }

  std::list<Background> servers;
};

TEST_F(UntrustedNetwork, TheSandboxReachesTheOutsideAndNothingOfItsHost) {
  // The host's name server is on its loopback, and says that every name is the outside's.
  write("../servers.py", R"py(import socket
abstract = socket.socket(socket.AF_UNIX); abstract.bind("\0of-the-test"); abstract.listen()
names = socket.socket(type=socket.SOCK_DGRAM); names.bind(("127.0.0.53", 53))
print("is up", flush=True)
while True:
    query, asker = names.recvfrom(512)
    question = query[12:query.index(0, 12) + 5]
    answer = b"\xc0\x0c\0\1\0\1\0\0\0\1\0\4" + socket.inet_aton("10.97.0.9")
    names.sendto(query[:2] + b"\x81\x80\0\1\0\1\0\0\0\0" + question + answer, asker)
)py");
  servers.emplace_back(*this, "python3 ../servers.py").await("is up");
  write("probe.py", R"py(import socket
def reaches(address, family=socket.AF_INET, interface=None):
    with socket.socket(family) as link:
        link.settimeout(5)
        if interface:
            link.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, interface.encode())
        return link.connect_ex(address) == 0
print("=", socket.gethostbyname("name.test"), reaches("\0of-the-test", socket.AF_UNIX))
way_out = socket.if_nameindex()[-1][1]
if way_out != "eth0":
    print("=", *(reaches((at, 8000), interface=way_out) for at in ("10.97.0.9", "127.0.0.1", "169.254.7.7")))
)py");
  const auto steps = cat("\n- uses: actions/checkout@v4\n- run: '", kNetworkProbe, R"yaml('
- run: /usr/bin/python3 probe.py; ! ip route flush table 100
- {uses: actions/upload-artifact@v4, with: {path: probe.py}})yaml");
  const Strings confined = {"outside", "10.97.0.9 False", "True False False"};
  write_steps(steps);
  expect_said(confined);

  shell(R"(mkdir -p "$RIG/lab/etc"; cp /etc/resolv.conf "$RIG/lab/etc")");
  configure(cat("hosts: {", start_host("lab", "labels: lab"), "}\n"));
  write_job("lab", steps);
  expect_said(confined);
  EXPECT_TRUE(eventually([&] { return processes().size() == servers.size(); })) << remains();

  configure("");
  write_steps(steps);
  become_user(false);
  expect_said(confined);
  EXPECT_THAT(heddle("doctor").out, HasSubstr("gives untrusted jobs a network of their own"));
}

TEST_F(UntrustedNetwork, ATrustedJobKeepsTheHosts) {
  write_steps(cat("\n- run: '", replace_all(kNetworkProbe, " 10.0.2.2 10.0.2.3", ""), '\''));
  expect_said({"outside loopback beyond link-local"}, "--isolation sandbox");
}

TEST_F(UntrustedNetwork, WithoutOneAJobHasNoHost) {
  write_steps("\n- run: echo ran$((1+1))");
  const auto expect_no_host = [&](const char* cause) {
    const auto outcome = heddle("run --untrusted");
    EXPECT_EQ(outcome.code, 3);
    EXPECT_THAT(outcome.out, AllOf(HasSubstr(cause), Not(HasSubstr("ran2"))));
    EXPECT_THAT(heddle("doctor").out, HasSubstr(cause));
  };
  write("../bin/slirp4netns", "#!/bin/sh\necho broken >&2; exit 1\n");
  expect_no_host("slirp4netns fails (broken)");
  shell("rm /dev/net/tun");
  expect_no_host("cannot open /dev/net/tun");
}

/// For each engine: "podman", "rootless" or "docker".
class UntrustedContainerNetwork : public UntrustedNetwork,
                                  public testing::WithParamInterface<std::string> {
 protected:
  void before_network() override {
    if (GetParam() == "podman") start_podman();
    if (GetParam() == "docker") start_docker();
    if (GetParam() == "rootless") become_user(true);
  }

  /// Nothing answers for slirp4netns's addresses on a bridge, and waiting for that takes long.
  static std::string probe() {
    return GetParam() == "rootless" ? std::string(kNetworkProbe)
                                    : replace_all(kNetworkProbe, " 10.0.2.2 10.0.2.3", "");
  }

  /// A service that publishes what it can reach, and an action that looks while it is built and
  /// while it runs.
  void write_probing_job(std::string_view keys, std::string_view service_address) const {
    write("act/probe", probe());
    // Under root, podman's RUN needs a cgroup, which the rig does not give it.
    write("act/Dockerfile",
          cat("FROM localhost/busybox\nCOPY probe /\n",
              GetParam() == "podman" ? "ADD http://10.97.0.9:8000/index.html /built\n"
                                     : "RUN sh /probe > /built\n"));
    write("act/action.yml", R"yaml(runs:
  using: docker
  image: Dockerfile
  args: [sh, -c, 'sed "s/^o/= o/" /built; sh /probe; echo = $(wget -S ${ACTIONS_RESULTS_URL} 2>&1 | grep -om1 401)']
)yaml");
    // Docker builds nothing for an untrusted job.
    if (GetParam() == "docker") {
      shell(
          "sed -i 's|Dockerfile|docker://localhost/busybox|; s|sed .*/built; sh /probe|sh "
          "act/probe; sh act/probe|' "
          "act/action.yml");
    }
    shell("chmod -R a+rX act");
    write_workflow(cat("on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    ", keys, R"yaml(
    services:
      web:
        image: localhost/busybox
        command: sh -c '()yaml",
                       probe(), R"yaml() > /tmp/index.html; httpd -f -p 80 -h /tmp'
        ports: [80]
        options: --hostname db --add-host other:10.97.0.9 --health-cmd "wget -qO- localhost" --health-interval 1s --health-retries 60
    steps:
      - uses: actions/checkout@v4
      - run: sh act/probe; busybox wget -qO- http://)yaml",
                       service_address, "/\n      - uses: ./act\n"));
  }
};

TEST_P(UntrustedContainerNetwork, ServicesAndActionsOfASandboxedJobWorkAndReachOnlyTheOutside) {
  write_probing_job("", "localhost:${{ job.services.web.ports[80] }}");
  expect_said({"outside", "outside", "outside", "outside", "401"});
  EXPECT_EQ(leftovers(), "");
}

TEST_P(UntrustedContainerNetwork, SoDoThoseOfAJobInAContainer) {
  write_probing_job("container: localhost/busybox", "web");
  expect_said({"outside", "outside", "outside", "outside", "401"});
  EXPECT_EQ(leftovers(), "");
}

TEST_P(UntrustedContainerNetwork, TheEngineFetchesNothingFromTheHostForADockerfile) {
  write("act/Dockerfile",
        "FROM localhost/busybox\nADD http://127.0.0.1:8000/index.html /got\nCMD cat /got\n");
  write_steps("\n- uses: actions/checkout@v4\n- uses: ./act");
  const auto outcome = heddle("run --untrusted");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out,
              HasSubstr(GetParam() == "docker" ? "cannot build a Dockerfile with Docker"
                                               : "connection refused"));
}

class UntrustedContainerElsewhere : public UntrustedNetwork {
 protected:
  void before_network() override { start_podman(); }
};

TEST_F(UntrustedContainerElsewhere, ReachesOnlyTheOutsideWhateverItsOptions) {
  shell(R"(mkdir -p "$RIG/lab/etc"; cp /etc/resolv.conf "$RIG/lab/etc")");
  configure(cat("hosts: {", start_host("lab", "labels: lab, engine: podman"), "}\n"));
  write_workflow(
      cat("on: push\njobs:\n  test:\n    runs-on: lab\n    container: {image: localhost/busybox, "
          "options: --privileged --network host}\n    steps:\n      - run: '",
          replace_all(kNetworkProbe, " 10.0.2.2 10.0.2.3", ""), "'\n"));
  expect_said({"outside"});
  EXPECT_EQ(leftovers(), "");
}

INSTANTIATE_TEST_SUITE_P(Engines, UntrustedContainerNetwork,
                         testing::Values("podman", "rootless", "docker"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace heddle::test
