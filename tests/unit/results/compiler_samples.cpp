#include "unit/results/finding_samples.h"

namespace heddle::test {

FindingSamples compiled_sanitizer_samples() {
  return {
      {"gcc's ASan", R"(=================================================================
==9==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000020 at pc 0x55
WRITE of size 4 at 0x602000000020 thread T0
    #0 0x55e52aa163d1 in Grid::fill(int, char) const ../my src/grid.cpp:9
    #1 0x55e52aa16557 in main main.c:12
    #2 0x55e52aa16230 in _start (/build/app+0x2230)
    #3 0x7f0ad7445249  (/lib/libc.so.6+0x27249)

freed by thread T0 here:
    #0 0x55e52aa16541 in main main.c:11

SUMMARY: AddressSanitizer: heap-use-after-free ../my src/grid.cpp:9 in Grid::fill(int, char) const
==9==ABORTING
)",
       R"(asan error heap-use-after-free: heap-use-after-free: WRITE of size 4
  Grid::fill(int, char) const|../my src/grid.cpp:9|
  main|main.c:12|
  _start||/build/app
  ||/lib/libc.so.6
  > heap-use-after-free on address 0x602000000020 at pc 0x55
  > WRITE of size 4 at 0x602000000020 thread T0
  > freed by thread T0 here:
  >   main (main.c:11)
)"},
      {"clang's ASan, in colour and cut off",
       "AddressSanitizer:DEADLYSIGNAL\n\x1b[1m\x1b[31m==9==ERROR: AddressSanitizer: SEGV on "
       "unknown "
       "address 0x0\n\x1b[1m\x1b[0m    #0 0x5 in fill /src/a.c:9:24\n"
       "    #1 0x6 in _start (/build/app+0x21350) (BuildId: 46abcf05)",
       "asan error crash: SEGV\n  fill|/src/a.c:9|\n  _start||/build/app\n  > SEGV on unknown "
       "address 0x0\n"},
      {"leaks", R"(==9==ERROR: LeakSanitizer: detected memory leaks

Direct leak of 16 byte(s) in 1 object(s) allocated from:
    #0 0x1 in operator new[](unsigned long) (/build/app+0xdc)
    #1 0x2 in main /src/a.cpp:11:3

Indirect leak of 8 byte(s) in 2 object(s) allocated from:
    #0 0x3 in main /src/a.cpp:12:3

SUMMARY: AddressSanitizer: 24 byte(s) leaked in 3 allocation(s).
)",
       R"(lsan error leak: Direct leak of 16 byte(s) in 1 object(s)
  operator new[](unsigned long)||/build/app
  main|/src/a.cpp:11|
lsan error indirect-leak: Indirect leak of 8 byte(s) in 2 object(s)
  main|/src/a.cpp:12|
checked asan
)"},
      {"UBSan",
       "a.c:17:33: runtime error: signed integer overflow: 2147483647 + 2\nthe program speaks\n"
       "\x1b[1m../b.c:3:9:\x1b[1m\x1b[31m runtime error: \x1b[1m\x1b[0m\x1b[1mshift exponent 42 is "
       "too large\n"
       "    #0 0x1 in mask ../b.c:3\n\nSUMMARY: UndefinedBehaviorSanitizer: undefined-behavior "
       "../b.c:3:9 in \n",
       "ubsan error signed-integer-overflow a.c:17:33: signed integer overflow: 2147483647 + 2\n"
       "ubsan error shift ../b.c:3:9: shift exponent 42 is too large\n  mask|../b.c:3|\n"},
      {"TSan", R"(==================
WARNING: ThreadSanitizer: data race (pid=9552)
  Read of size 4 at 0x5587c92f80e0 by main thread:
    #0 main ../a.c:18 (app+0x146e)
    #1 <null> <null> (libtsan.so.2+0x5e686)

  Previous write of size 4 at 0x5587c92f80e0 by thread T1:
    #0 work /src/a.c:8:28 (app+0xd0134) (BuildId: 3437b7d4)

SUMMARY: ThreadSanitizer: data race ../a.c:18 in main
==================
WARNING: ThreadSanitizer: thread leak (pid=9552)
    #0 start(int) a.cpp:2 (app+0x1)
SUMMARY: ThreadSanitizer: thread leak a.cpp:2 in start(int)
ThreadSanitizer: reported 2 warnings
)",
       R"(tsan error data-race: data race: Read of size 4
  main|../a.c:18|app
  ||libtsan.so.2
  > data race (pid=9552)
  > Read of size 4 at 0x5587c92f80e0 by main thread:
  > Previous write of size 4 at 0x5587c92f80e0 by thread T1:
  >   work (/src/a.c:8)
tsan error thread-leak: thread leak
  start(int)|a.cpp:2|app
  > thread leak (pid=9552)
checked tsan
)"},
      {"only summaries",
       "SUMMARY: AddressSanitizer: stack-buffer-overflow /src/a.c:9:2 in fill\n"
       "SUMMARY: LeakSanitizer: 8 byte(s) leaked in 1 allocation(s).\n",
       "asan error stack-buffer-overflow: stack-buffer-overflow\n  fill|/src/a.c:9|\n"
       "lsan error leak: 8 byte(s) leaked in 1 allocation(s).\nchecked lsan\n"},
      {"only a count", "ThreadSanitizer: reported 2 warnings\n",
       "tsan error unlisted: it counts errors that this output does not show: ThreadSanitizer: "
       "reported 2 warnings\nchecked tsan\n"},
      {"breakdowns", R"(==1==LeakSanitizer has encountered a fatal error.
==1==HINT: LeakSanitizer does not work under ptrace (strace, gdb, etc)
==2==ERROR: AddressSanitizer failed to allocate 0xdfff0001000 bytes
==3==ASan runtime does not come first in initial library list
FATAL: ThreadSanitizer: unexpected memory mapping 0x1-0x2
ThreadSanitizer: CHECK failed: allocator.h:131
AddressSanitizer:DEADLYSIGNAL
AddressSanitizer:DEADLYSIGNAL
)",
       R"(lsan error not-checked: LeakSanitizer has encountered a fatal error.
asan error not-checked: AddressSanitizer failed to allocate 0xdfff0001000 bytes
asan error not-checked: ASan runtime does not come first in initial library list
tsan error not-checked: ThreadSanitizer: unexpected memory mapping 0x1-0x2
tsan error not-checked: ThreadSanitizer: CHECK failed: allocator.h:131
asan error not-checked: the sanitizer caught a deadly signal, and did not get to report it
)"},
  };
}

FindingSamples diagnostic_samples() {
  return {
      {"gcc and clang",
       "../a.c: In function 'f':\n../a.c:1:13: warning: unused variable 'x' [-Wunused-variable]\n"
       "    1 | int f() { puts(\"error: no\"); }\n../a.c:1:13: note: declared here\n"
       "\x1b[01m\x1b[Kmy b.cpp:2:3:\x1b[m\x1b[K \x1b[01;31m\x1b[Kerror: \x1b[m\x1b[Kbad format "
       "[\x1b[01;31m\x1b[K-Werror=format=\x1b[m\x1b[K]\n"
       "c.hip:4:5: error: unused parameter 'p' [-Werror,-Wunused-parameter]\n"
       "c.h:6: fatal error: no size for int [3]\n"
       "warning: crate@1.0.0: cuda/d.cpp:7:8: warning: shadowed [-Wshadow]\n",
       R"(compiler warning -Wunused-variable ../a.c:1:13: unused variable 'x'
compiler error -Wformat my b.cpp:2:3: bad format
compiler error -Wunused-parameter c.hip:4:5: unused parameter 'p'
compiler error error c.h:6:0: no size for int [3]
compiler warning -Wshadow cuda/d.cpp:7:8: shadowed
)"},
      {"templates", R"(a.cpp:5:9:   required from here
/usr/include/c++/12/vector:70:2: error: no match
/usr/include/c++/12/tuple:80:3: error: invalid operands
b.cpp:6:1: note: in instantiation of function template specialization 'f<int>' requested here
)",
       "compiler error error /usr/include/c++/12/vector:70:2: no match\n  |a.cpp:5|\n"
       "compiler error error /usr/include/c++/12/tuple:80:3: invalid operands\n  |b.cpp:6|\n"},
      {"clang-tidy",
       "/src/a.cpp:3:10: error: use nullptr [modernize-use-nullptr,-warnings-as-errors]\n",
       "clang-tidy error modernize-use-nullptr /src/a.cpp:3:10: use nullptr\n"},
      {"nvcc",
       "k.cu(12): warning #177-D: variable \"n\" was declared\nk.cu(13): error: bad [x-y]\n",
       "nvcc warning 177-D k.cu:12:0: variable \"n\" was declared\nnvcc error error k.cu:13:0: bad "
       "[x-y]\n"},
      {"rustc",
       "warning: unused variable: `x`\n --> src/m.rs:1:16\n  |\n"
       "  = note: `#[warn(unused_variables)]` on by default\n\n"
       "\x1b[1m\x1b[33mwarning\x1b[0m\x1b[1m: unused variable: `y`\x1b[0m\n \x1b[1m--> "
       "\x1b[0msrc/m.rs:2:9\n\n"
       "error: unneeded `return` statement\n  --> src/m.rs:30:5\n"
       "   = note: `-D clippy::needless-return` implied by `-D warnings`\n\n"
       "error[E0308]: mismatched types\n --> src/m.rs:4:41\n\nerror: aborting due to 2 previous "
       "errors\n\n"
       "src/n.rs:5:6: error[E0425]: cannot find value `z`\n",
       R"(rustc warning unused_variables src/m.rs:1:16: unused variable: `x`
rustc warning unused_variables src/m.rs:2:9: unused variable: `y`
rustc error clippy::needless_return src/m.rs:30:5: unneeded `return` statement
rustc error E0308 src/m.rs:4:41: mismatched types
rustc error E0425 src/n.rs:5:6: cannot find value `z`
)"},
      {"other programs that sound alike", R"(========= 3 passed in 0.12s =========
================ Leaked secrets: none
========= Leaked handles are counted next
========= Error: see below
panic: runtime error: index out of range
main_test.go:25: runtime error: invalid memory address
+ grep -q 'ERROR: AddressSanitizer: ' log
-- Building with AddressSanitizer: ON
==4==WARNING: AddressSanitizer failed to allocate 0xffffffff bytes
valgrind: /usr/bin/valgrind /usr/share/man/man1/valgrind.1.gz
ERROR SUMMARY: 3 errors
Makefile:12: warning: overriding recipe for target 'all'
tool.py:3: error: Incompatible types [assignment]
t.cpp(12): error: in "suite/case": check a == b has failed
error: failed to push some refs
 --> nowhere
)",
       ""},
  };
}

}  // namespace heddle::test
