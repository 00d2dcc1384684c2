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
def frame(kind, body, number=0):
    if not isinstance(body, bytes):
        body = json.dumps(body).encode()
    return struct.pack(">cBiI", b"\x1e", len(kind), number, len(body)) + kind.encode() + body
def send(kind, body, number=0):
    out.write(frame(kind, body, number))
    out.flush()
def read_frame(read):
    head = read(10)
    if not head:
        sys.exit(0)
    _, kind, number, size = struct.unpack(">cBiI", head)
    return read(kind).decode(), number, read(size)
def receive(kind, number=0):
    while True:
        *key, body = read_frame(inp.read)
        if key == [kind, number]:
            return body
streams = 0
def ask(kind, **request):
    global streams
    streams += 1
    send("stream-data", frame(kind, request), streams)
    answer = bytearray()
    def read(size):
        while len(answer) < size:
            answer.extend(receive("stream-data", streams))
        taken = bytes(answer[:size])
        del answer[:size]
        return taken
    with open(os.environ["TRACE"], "a") as trace:
        print(read_frame(read)[2].decode(), file=trace)
def finish(result="success", **more):
    send("job-finished", dict(result=result, **more))
if json.loads(receive("agent-request"))["purpose"] == "job":
    exec(os.environ["MISCHIEF"])
else:
    send("host-report", dict(slots=2))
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
  for (const auto& [mischief, message] :
       StringMap{{"sys.exit(0)", "the connection was lost"},
                 {"out.write(frame('log', b'')[:6] + b'\\x7f\\xff\\xff\\xff'); out.flush()",
                  "not heddle's protocol"},
                 {"send('annotation', b'[' * 100000)", "nested"},
                 {"send('run-finished', dict(conclusion='success'))", "unexpected message"},
                 {"send('lost', dict(cause='interrupted'))", "unexpected message"},
                 {"send('job', {})", "unexpected message"},
                 {"send('log', b'x', 1)", "out of turn"},
                 {"finish('skipped')", "a result that no job has"},
                 {"finish(outputs=dict(injected='x'))", "the output \"injected\""},
                 {"for n in range(1, 99): send('step-started', dict(name='x' * 100000), n)",
                  "more than 8 MiB"},
                 {"[send('stream-data', b'', n) for n in range(1, 99)]", "too many things at once"},
                 {"out.write(frame('log', b'x' * 256)[:13])\n"
                  "while True: out.write(b'x'); out.flush(); time.sleep(.2)",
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
ask("save-artifact", described=dict(name="../../escape"), size=1)
ask("save-artifact", described=dict(name="huge"), size=8e15)
ask("open-artifact", id=7)
ask("action", repository="../..", ref="x")
ask("objects", origin=dict(submodule="private"))
ask("objects", origin=dict(submodule="../home"))
ask("objects", origin=dict(repository="a/b"), wanted=dict(refspecs=["--upload-pack=touch x"]))
ask("large-files", ids=["../../../../home/.gitconfig"])
ask("name", name="stash")
ask("name", name=":file")
ask("name", name=os.popen("git -C \"$PROJECT\" rev-parse --short stash").read().strip())
send("job-waiting", dict(reason="\x1b]0;title\x07"))
finish())py");
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(outcome.out, Not(HasSubstr("\x1b")));
  EXPECT_THAT(trace(), ElementsAre(HasSubstr("is not valid"), HasSubstr("too full"),
                                   HasSubstr("no artifact"), HasSubstr("is no repository"),
                                   HasSubstr("is no submodule"), HasSubstr("is no submodule"),
                                   HasSubstr("no checkout fetches"), HasSubstr("is no id"),
                                   HasSubstr("\"object\":\"\""), HasSubstr("\"object\":\"\""),
                                   HasSubstr("\"object\":\"\"")));
}

}  // namespace
}  // namespace heddle::test
