// A host whose worker sends what no worker should. The test's own script stands in for ssh.

#include "rigs/gpu_project.h"

namespace heddle::test {
namespace {

constexpr std::string_view kFalseHost = R"py(#!/usr/bin/env python3
import json, os, re, struct, sys, time
inp, out = sys.stdin.buffer, sys.stdout.buffer
script = b""
while not script.endswith(b"\n}\n"):
    script += inp.readline()
mark, build = re.search(rb"mark=(\S+).*version=([0-9a-f]+)-", script).groups()
out.write(mark + b" ready " + build + b"\n")
out.flush()
def send(kind, payload):
    if not isinstance(payload, bytes):
        payload = json.dumps(payload).encode()
    out.write(kind.encode() + struct.pack(">I", len(payload)) + payload)
    out.flush()
def receive(kind):
    while True:
        head = inp.read(5)
        if not head:
            sys.exit(0)
        payload = inp.read(struct.unpack(">I", head[1:])[0])
        if head[:1] == kind.encode():
            return payload
streams = 0
def ask(**request):
    global streams
    streams += 1
    body, number, answer = json.dumps(request).encode(), b"%08d" % streams, b""
    send("T", b"d" + number + struct.pack("=I", len(body)) + body)
    while len(answer) < 4 or len(answer) < 4 + struct.unpack("=I", answer[:4])[0]:
        frame = receive("T")
        answer += frame[9:] if frame[1:9] == number else b""
    with open(os.environ["TRACE"], "a") as trace:
        print(answer[4:4 + struct.unpack("=I", answer[:4])[0]].decode(), file=trace)
def finish(result="success", **more):
    send("E", dict(type="job-finished", result=result, **more))
if json.loads(receive("J"))["purpose"] == "job":
    exec(os.environ["MISCHIEF"])
else:
    send("N", dict(type="host-report", slots=2))
receive("-")
)py";

class FalseWorker : public testing::Test, public GpuProject {
 protected:
  Outcome run(const std::string& mischief) {
    write("../bin/ssh", kFalseHost);
    configure("hosts: {rogue: {ssh: rogue, labels: rogue, timeout: 5s}}\n");
    write_job("rogue", "\n- uses: actions/checkout@v4");
    environment["MISCHIEF"] = mischief;
    remove_tree(path("../home/.local/state/heddle/ledger"));
    return heddle("run");
  }
};

TEST_F(FalseWorker, WhatIsOutOfBoundsFailsTheJobAndNamesTheHost) {
  ASSERT_EQ(run("finish()").code, 0);
  for (const auto& [mischief, message] : StringMap{
           {"sys.exit(0)", "the connection was lost"},
           {"out.write(b'L\\x7f\\xff\\xff\\xff'); out.flush()", "not heddle's protocol"},
           {"send('E', b'[' * 100000)", "nested"},
           {"send('E', dict(type='run-finished', conclusion='success'))", "unknown type"},
           {"send('N', dict(type='lost', retry=True))", "out of turn"},
           {"send('J', b'{}')", "out of turn"},
           {"finish('skipped')", "a result that no job has"},
           {"finish(outputs=dict(injected='x'))", "the output \"injected\""},
           {"while True: send('E', dict(type='step-started', name='x' * 100000))",
            "more than 8 MiB"},
           {"[send('T', b'd%08d' % n) for n in range(1, 99)]", "too many things at once"},
           {"out.write(b'L\\0\\0\\1\\0')\nwhile True: out.write(b'x'); out.flush(); time.sleep(.2)",
            "silent for 5.0s"}}) {
    const auto outcome = run(mischief);
    EXPECT_EQ(outcome.code, 1) << mischief;
    EXPECT_THAT(outcome.out, AllOf(HasSubstr(": rogue: "), HasSubstr(message))) << mischief;
  }
}

TEST_F(FalseWorker, ItGetsNoFileThatItsJobHasNoRightTo) {
  write(".gitignore", "private\n");
  shell("git init -q private && git -C private commit -q --allow-empty -m 1 && echo 1 > file");
  commit();
  environment["PROJECT"] = path();
  shell("echo 2 > file && git stash -q");
  const auto outcome = run(R"py(
ask(type="save-artifact", name="../../escape", size=1)
ask(type="save-artifact", name="huge", size=8e15)
ask(type="open-artifact", id=7)
ask(type="action", repository="../..", ref="x")
ask(type="objects", origin=dict(submodule="private"))
ask(type="objects", origin=dict(submodule="../home"))
ask(type="objects", origin=dict(repository="a/b"), wanted=dict(refspecs=["--upload-pack=touch x"]))
ask(type="large-files", ids=["../../../../home/.gitconfig"])
ask(type="name", name="stash")
ask(type="name", name=":file")
ask(type="name", name=os.popen("git -C \"$PROJECT\" rev-parse --short stash").read().strip())
send("E", dict(type="job-waiting", reason="\x1b]0;title\x07"))
finish())py");
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(outcome.out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(trace(),
              ElementsAre(HasSubstr("\"error\""), HasSubstr("too full"), HasSubstr("no artifact"),
                          HasSubstr("is no repository"), HasSubstr("is no submodule"),
                          HasSubstr("is no submodule"), HasSubstr("no checkout fetches"),
                          HasSubstr("is no id"), HasSubstr("\"object\":\"\""),
                          HasSubstr("\"object\":\"\""), HasSubstr("\"object\":\"\"")));
}

}  // namespace
}  // namespace heddle::test
