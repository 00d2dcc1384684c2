// What is read from the text and the XML of sanitizers and compilers.

#include <array>

#include "results/findings/finding_formats.h"
#include "results/read/text_reader.h"
#include "rigs/project.h"
#include "support/base/error.h"
#include "unit/property.h"

namespace heddle::test {
namespace {

struct Sample {
  std::string_view name;
  std::string_view text;
  /// As `outline` writes it.
  std::string_view expected;
};

constexpr auto kValgrind = std::to_array<Sample>({
    {"errors and leaks", R"(==7== Memcheck, a memory error detector
==7== Command: ./app
==7== 
==7== Thread 2:
==7== Invalid write of size 4
==7==    at 0x109246: Grid::fill(int (*)(int), char) (grid.cpp:9)
==7==    by 0x10928E: ??? (in /usr/lib/libdriver.so.1)
==7==    by 0x1: ???
==7==  Address 0x4a42050 is 0 bytes after a block of size 16 alloc'd
==7==    at 0x48417B4: malloc (vg_replace_malloc.c:381)
==7== 
half a line==7== Conditional jump or move depends on uninitialised value(s)
==7==    at 0x10929D: main (main.c:13)
==7== 
==7== 8 bytes in 1 blocks are still reachable in loss record 1 of 3
==7==    at 0x109278: main (main.c:10)
==7== 
==7== 32 bytes in 1 blocks are possibly lost in loss record 2 of 3
==7==    at 0x109278: main (main.c:12)
==7== 
==7== 4,000 bytes in 1 blocks are definitely lost in loss record 3 of 3
==7==    at 0x109278: main (main.c:11)
==7== 
==7== LEAK SUMMARY:
==7==    definitely lost: 4,000 bytes in 1 blocks
==7== ERROR SUMMARY: 4 errors from 4 contexts (suppressed: 0 from 0)
)",
     R"(valgrind error invalid-write: Invalid write of size 4
  Grid::fill(int (*)(int), char)|grid.cpp:9|
  ||/usr/lib/libdriver.so.1
  ||
  > Address 0x4a42050 is 0 bytes after a block of size 16 alloc'd
  >   malloc (vg_replace_malloc.c:381)
valgrind error uninitialized-value: Conditional jump or move depends on uninitialised value(s)
  main|main.c:13|
valgrind warning possible-leak: 32 bytes in 1 blocks are possibly lost
  main|main.c:12|
valgrind error leak: 4,000 bytes in 1 blocks are definitely lost
  main|main.c:11|
checked valgrind
)"},
    {"two quiet processes, with time stamps", R"(==00:00:00:00.319 7== Invalid read of size 1
==00:00:00:00.320 8== Invalid free() / delete / delete[] / realloc()
the program speaks
==00:00:00:00.321 7==    at 0x1: get (a.c:1)
==00:00:00:00.322 8==    at 0x2: drop (b.c:2)
==00:00:00:00.323 7==    by 0x3: main (a.c:3)
)",
     R"(valgrind error invalid-read: Invalid read of size 1
  get|a.c:1|
  main|a.c:3|
valgrind error invalid-free: Invalid free() / delete / delete[] / realloc()
  drop|b.c:2|
)"},
    {"unknown wording", "==7== realloc() with size 0\n==7==    at 0x1: grow (a.c:4)\n",
     "valgrind error other: realloc() with size 0\n  grow|a.c:4|\n"},
    {"helgrind", R"(==7== Helgrind, a thread error detector
==7== Thread #2 was created
==7==    at 0x1: main (a.c:18)
==7== 
==7== Possible data race during read of size 4 at 0x10C0C0 by thread #1
==7== Locks held: none
==7==    at 0x2: main (a.c:19)
==7== 
==7== This conflicts with a previous write of size 4 by thread #2
==7==    at 0x3: work (a.c:8)
==7== 
==7== Thread #1: lock order "0x10 before 0x20" violated
==7== 
==7== Observed (incorrect) order is: acquisition of lock at 0x20
==7==    at 0x4: swap (a.c:30)
==7== 
==7== For lists of detected and suppressed errors, rerun with: -s
==7== ERROR SUMMARY: 1 errors from 1 contexts (suppressed: 0 from 0)
)",
     R"(valgrind error data-race: Possible data race during read of size 4 at 0x10C0C0 by thread #1
  main|a.c:19|
  > Locks held: none
  > This conflicts with a previous write of size 4 by thread #2
  >   work (a.c:8)
valgrind error lock-order-inversion: Thread #1: lock order "0x10 before 0x20" violated
  swap|a.c:30|
  > Observed (incorrect) order is: acquisition of lock at 0x20
checked valgrind
)"},
    {"errors that are listed again", R"(==7== Invalid read of size 1
==7==    at 0x1: get (a.c:1)
==7== ERROR SUMMARY: 1 errors from 1 contexts (suppressed: 0 from 0)
==7== 
==7== 1 errors in context 1 of 1:
==7== Invalid read of size 1
==7==    at 0x1: get (a.c:1)
==7== ERROR SUMMARY: 1 errors from 1 contexts (suppressed: 0 from 0)
)",
     "valgrind error invalid-read: Invalid read of size 1\n  get|a.c:1|\nchecked valgrind\n"},
    {"signals", R"(==7== Process terminating with default action of signal 15 (SIGTERM)
==7==    at 0x1: wait (a.c:1)
==8== Process terminating with default action of signal 8 (SIGFPE)
==8==  Integer divide by zero at address 0x1002
==8==    at 0x1: mean (a.c:2)
)",
     R"(valgrind error crash: Process terminating with default action of signal 8 (SIGFPE)
  mean|a.c:2|
  > Integer divide by zero at address 0x1002
)"},
    {"a leak that is only summed up",
     "==7==    definitely lost: 16 bytes in 1 blocks\n==7== ERROR SUMMARY: 0 errors from 0 "
     "contexts\n",
     "valgrind error leak: definitely lost: 16 bytes in 1 blocks; --leak-check=full shows where\n"
     "checked valgrind\n"},
    {"errors that are only counted", "==7== ERROR SUMMARY: 2 errors from 1 contexts\n",
     "valgrind error unlisted: it counts errors that this output does not show: ERROR SUMMARY: 2 "
     "errors from 1 contexts\nchecked valgrind\n"},
    {"only the child ends",
     "==7== Memcheck, a memory error detector\n==7== Command: ./app\n==8== ERROR SUMMARY: 0 "
     "errors\n",
     "valgrind error not-checked: valgrind did not get to its summary of ./app; it was killed, or "
     "the "
     "program started another without --trace-children=yes\nchecked valgrind\n"},
    {"no start",
     "==7== Memcheck, a memory error detector\nvalgrind:  Fatal error at startup: a function\n",
     "valgrind error not-checked: Fatal error at startup: a function\n"},
    {"a profiler", "==7== Callgrind, a call-graph generating cache profiler\n==7== Command: ./a\n",
     ""},
});

constexpr auto kComputeSanitizer = std::to_array<Sample>({
    {"memcheck", R"(========= COMPUTE-SANITIZER
========= Invalid __global__ write of size 4 bytes
=========     at void put<float>(float *, int)+0xb0 in tile.cuh:39
the program speaks
=========     by thread (3,0,0) in block (1,0,0)
=========         Device Frame: scale(float *)+0x30 in scale.cu:44
=========     Saved host backtrace up to driver entry point at kernel launch time
=========         Host Frame:  [0x2e1] in libcuda.so.1
=========         Host Frame: main in main.cu:7 [0xae66] in app
========= 
========= Program hit cudaErrorLaunchFailure (error 719) on CUDA API call to cudaFree.
=========     Saved host backtrace up to driver entry point at error
=========     Host Frame:main in /src/my app/main.cu:9 [0x95d5d]
=========                in /src/app
=========
========= Leaked 1,024 bytes at 0x7879c0800000
=========     Saved host backtrace up to driver entry point at allocation time
=========         Host Frame: cudaMalloc [0x56624] in app
=========
========= Target application returned an error
========= LEAK SUMMARY: 1024 bytes leaked in 1 allocations
========= ERROR SUMMARY: 103 errors
========= ERROR SUMMARY: 3 errors were not printed. Use --print-limit option to adjust
)",
     R"(compute-sanitizer error invalid-write: Invalid __global__ write of size 4 bytes
  void put<float>(float *, int)|tile.cuh:39|
  scale(float *)|scale.cu:44|
  ||libcuda.so.1
  main|main.cu:7|app
  > by thread (3,0,0) in block (1,0,0)
compute-sanitizer error api-error: Program hit cudaErrorLaunchFailure (error 719) on CUDA API call to cudaFree.
  main|/src/my app/main.cu:9|/src/app
compute-sanitizer error leak: Leaked 1,024 bytes at 0x7879c0800000
  cudaMalloc||app
checked compute-sanitizer
)"},
    {"cuda-memcheck", R"(========= CUDA-MEMCHECK
========= Invalid __shared__ read of size 8
=========     at 0x00000060 in /src/sum.cu:4:ns::sum(double*)
=========     Device Frame:/src/sum.cu:12:run(double*) (run(double*) : 0x80)
=========     Saved host backtrace up to driver entry point at kernel launch time
=========     Host Frame:/lib64/libcuda.so.1 (cuLaunchKernel + 0x346) [0x297db6]
=========     Host Frame:./app [0x101d9]
========= WARN: Race reported between Read access at 0x00000170 in ./sum.cu:6:sum(double*)
=========     and Write access at 0x00000148 in ./sum.cu:5:sum(double*) [4 hazards]
========= Malloc/Free error encountered : Double free
=========     at 0x00000020 in drop(int*)
========= ERROR SUMMARY: 3 errors
)",
     R"(compute-sanitizer error invalid-read: Invalid __shared__ read of size 8
  ns::sum(double*)|/src/sum.cu:4|
  run(double*)|/src/sum.cu:12|
  cuLaunchKernel||/lib64/libcuda.so.1
  ||./app
compute-sanitizer warning data-race: Race reported between Read access at 0x00000170 in ./sum.cu:6:sum(double*)
  sum(double*)|./sum.cu:6|
  > and Write access at 0x00000148 in ./sum.cu:5:sum(double*) [4 hazards]
compute-sanitizer error invalid-free: Malloc/Free error encountered : Double free
  drop(int*)||
checked compute-sanitizer
)"},
    {"racecheck", R"(========= COMPUTE-SANITIZER
========= Error: Race reported between Write access at sum(int *)+0x90 in sum.cu:41
=========     and Read access at sum(int *)+0x100 in sum.cu:51 [508 hazards]
========= Warning: (Warp Level Programming) Potential RAW hazard detected at __shared__ 0x8c in block (0,0,0) :
=========     Write Thread (35,0,0) at sum(int *)+0x90 in sum.cu:44
=========     Read Thread (32,0,0) at sum(int *)+0x120 in sum.cu:56
========= RACECHECK SUMMARY: 2 hazards displayed (1 error, 1 warning)
)",
     R"(compute-sanitizer error data-race: Race reported between Write access at sum(int *)+0x90 in sum.cu:41
  sum(int *)|sum.cu:41|
  > and Read access at sum(int *)+0x100 in sum.cu:51 [508 hazards]
compute-sanitizer warning data-race: (Warp Level Programming) Potential RAW hazard detected at __shared__ 0x8c in block (0,0,0) :
  sum(int *)|sum.cu:44|
  > Write Thread (35,0,0) at sum(int *)+0x90 in sum.cu:44
  > Read Thread (32,0,0) at sum(int *)+0x120 in sum.cu:56
checked compute-sanitizer
)"},
    {"initcheck and synccheck, quiet",
     R"(========= Uninitialized __global__ memory read of size 4 bytes
=========     at add(int *)+0x70 in add.cu:41
=========  Unused __global__ memory in allocation 0x7fed9f400000 of size 100 bytes
=========     Not written any memory.
========= Barrier error detected. Divergent thread(s) in block.
=========     at split(int *)+0xf0
========= Something that a later release finds
=========     at split(int *)+0xf8 in split.cu:2
)",
     R"(compute-sanitizer error uninitialized-read: Uninitialized __global__ memory read of size 4 bytes
  add(int *)|add.cu:41|
compute-sanitizer warning unused-memory: Unused __global__ memory in allocation 0x7fed9f400000 of size 100 bytes
  > Not written any memory.
compute-sanitizer error barrier-error: Barrier error detected. Divergent thread(s) in block.
  split(int *)||
compute-sanitizer error other: Something that a later release finds
  split(int *)|split.cu:2|
)"},
    {"clean", "========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 errors\n",
     "checked compute-sanitizer\n"},
    {"errors that are only counted", "========= ERROR SUMMARY: 1 error\n",
     "compute-sanitizer error unlisted: it counts errors that this output does not show: ERROR "
     "SUMMARY: 1 error\nchecked compute-sanitizer\n"},
    {"never attached", R"(========= COMPUTE-SANITIZER
========= Error: process didn't terminate successfully
========= Error: Target application terminated before first instrumented API call
========= Tracking kernels launched by child processes requires the --target-processes all option.
)",
     "compute-sanitizer error not-checked: Target application terminated before first instrumented "
     "API call\n"},
    {"internal error", R"(========= COMPUTE-SANITIZER
========= Internal Sanitizer Error: out of memory
========= ERROR SUMMARY: 1 error
)",
     "compute-sanitizer error not-checked: Internal Sanitizer Error: out of memory\n"},
    {"a check that was given up", R"(========= COMPUTE-SANITIZER
========= Warning: CUDA Dynamic Parallelism is not supported by the selected tool
========= Warning: Confidential compute mode detected. compute-sanitizer will be disabled.
========= Warning: Detected a failure to track a kernel launch. Future records might be incomplete
========= ERROR SUMMARY: 0 errors
)",
     R"(compute-sanitizer error not-checked: CUDA Dynamic Parallelism is not supported by the selected tool
compute-sanitizer error not-checked: Confidential compute mode detected. compute-sanitizer will be disabled.
compute-sanitizer error not-checked: Detected a failure to track a kernel launch. Future records might be incomplete
)"},
    {"notes that are no faults", R"(========= COMPUTE-SANITIZER
========= Barrier called by threads starting at (0,0,0) in block (2,0,0), (active mask: 0xff) at sum()+0x10 in sum.cu:3
========= Info: (Identical data being written) Potential WAW hazard detected at __shared__ 0x4 in block (0,0,0) :
=========     Write Thread (1,0,0) at sum(int *)+0x90 in sum.cu:44
========= RACECHECK SUMMARY: 1 hazard displayed (0 errors, 0 warnings)
)",
     "checked compute-sanitizer\n"},
    {"the device's heap and tensor memory", R"(========= COMPUTE-SANITIZER
========= Malloc/Free Warning encountered : Empty malloc
=========     at grow(int)+0x90 in heap.cu:4
========= Tensor Memory column 64 being accessed by instruction tcgen05.st is not allocated.
=========     at store()+0x10 in mma.cu:9
========= ERROR SUMMARY: 300 errors
========= 40 errors were skipped (error buffer overflow).
)",
     R"(compute-sanitizer warning invalid-free: Malloc/Free Warning encountered : Empty malloc
  grow(int)|heap.cu:4|
compute-sanitizer error tensor-memory-error: Tensor Memory column 64 being accessed by instruction tcgen05.st is not allocated.
  store()|mma.cu:9|
checked compute-sanitizer
)"},
    {"crash on the host", R"(========= COMPUTE-SANITIZER
========= Error: process didn't terminate successfully
========= ERROR SUMMARY: 0 errors
)",
     "compute-sanitizer error not-checked: the program crashed or was killed, so the rest of it "
     "was "
     "not checked\n"},
    {"one of two runs is cut off",
     "========= COMPUTE-SANITIZER\n========= COMPUTE-SANITIZER\n========= ERROR SUMMARY: 0 "
     "errors\n",
     "compute-sanitizer error not-checked: compute-sanitizer did not get to its summary\n"
     "checked compute-sanitizer\n"},
});

constexpr auto kCompiledIn = std::to_array<Sample>({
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
     "AddressSanitizer:DEADLYSIGNAL\n\x1b[1m\x1b[31m==9==ERROR: AddressSanitizer: SEGV on unknown "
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
});

constexpr auto kDiagnostics = std::to_array<Sample>({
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
    {"nvcc", "k.cu(12): warning #177-D: variable \"n\" was declared\nk.cu(13): error: bad [x-y]\n",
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
});

constexpr auto kDocuments = std::to_array<Sample>({
    {"valgrind", R"(<?xml version="1.0"?>
<valgrindoutput><status><state>RUNNING</state></status>
<error><unique>0x0</unique><kind>InvalidRead</kind><what>Invalid read of size 4</what>
<stack><frame><obj>/b/app</obj><fn>get&lt;int&gt;()</fn><dir>/src</dir><file>a.cpp</file><line>9</line></frame></stack>
<auxwhat>Address 0x4 is inside a block free'd</auxwhat>
<stack><frame><obj>/lib/vg.so</obj><fn>free</fn></frame></stack></error>
<fatal_signal><signo>11</signo><signame>SIGSEGV</signame></fatal_signal>
<status><state>FINISHED</state></status>
<error><unique>0x1</unique><kind>Leak_DefinitelyLost</kind>
<xwhat><text>16 bytes in 1 blocks are definitely lost in loss record 1 of 2</text></xwhat></error>
<error><unique>0x2</unique><kind>Leak_StillReachable</kind>
<xwhat><text>8 bytes in 1 blocks are still reachable in loss record 2 of 2</text></xwhat></error>
<errorcounts><pair><count>5</count><unique>0x0</unique></pair></errorcounts>
</valgrindoutput>)",
     R"(valgrind error invalid-read x5: Invalid read of size 4
  get<int>()|/src/a.cpp:9|/b/app
  > Address 0x4 is inside a block free'd
  >   free (/lib/vg.so)
valgrind error crash: Process terminating with default action of signal 11 (SIGSEGV)
valgrind error leak: 16 bytes in 1 blocks are definitely lost
checked valgrind
)"},
    {"valgrind, cut off",
     "<valgrindoutput><error><what>Invalid write of size 1</what></error><status><state>FINISHED"
     "</state></status><error><kind>Lea",
     "valgrind error invalid-write: Invalid write of size 1\n"
     "valgrind error not-checked: valgrind did not get to the end of out.xml\ndamaged\n"},
    {"compute-sanitizer", R"(<ComputeSanitizerOutput>
<record><kind>Precise</kind><level>Error</level>
<who><threadIdx><x>1</x><y>2</y><z>3</z></threadIdx><blockIdx><x>4</x><y>5</y><z>6</z></blockIdx></who>
<what><text>Invalid __global__ read of size 4 bytes</text></what>
<where><func>scale</func><path>/src/scale.cu</path><line>8</line></where>
<hostStack><frame><func>main</func><module>/b/app</module></frame></hostStack></record>
<record><kind>Analysis</kind><level>Warning</level><what><text>Race condition</text>
<source><where><func>sum</func><path>sum.cu</path><line>26</line></where></source></what></record>
<record><kind>SyncLog</kind><what><text>Barrier called</text></what></record>
<record><kind>Novel</kind></record>
</ComputeSanitizerOutput>)",
     R"(compute-sanitizer error invalid-read: Invalid __global__ read of size 4 bytes
  scale|/src/scale.cu:8|
  main||/b/app
  > by thread (1,2,3) in block (4,5,6)
compute-sanitizer warning data-race: Race condition
  sum|sum.cu:26|
compute-sanitizer error other: Novel
checked compute-sanitizer
)"},
    {"compute-sanitizer, clean", "<ComputeSanitizerOutput/>", "checked compute-sanitizer\n"},
    {"compute-sanitizer, cut off", "<ComputeSanitizerOutput>\n",
     "compute-sanitizer error not-checked: compute-sanitizer did not get to the end of out.xml\n"
     "damaged\n"},
});

std::vector<Sample> texts() {
  std::vector<Sample> all(kValgrind.begin(), kValgrind.end());
  all.insert(all.end(), kComputeSanitizer.begin(), kComputeSanitizer.end());
  all.insert(all.end(), kCompiledIn.begin(), kCompiledIn.end());
  all.insert(all.end(), kDiagnostics.begin(), kDiagnostics.end());
  return all;
}

std::string outline(const protocol::Results& results) {
  std::string out;
  for (const auto& each : results.findings) {
    out +=
        cat(each.tool, ' ', each.level, ' ', each.kind, each.count > 1 ? cat(" x", each.count) : "",
            each.file.empty() ? "" : cat(' ', each.file, ':', each.line, ':', each.column), ": ",
            each.message, '\n');
    for (const auto& frame : each.stack) {
      out += cat("  ", frame.function, '|', frame.file, frame.line > 0 ? cat(':', frame.line) : "",
                 '|', frame.module, '\n');
    }
    if (!each.details.empty()) out += cat("  > ", replace_all(each.details, "\n", "\n  > "), '\n');
  }
  return results.checked.empty() ? out : cat(out, "checked ", join(results.checked), '\n');
}

std::string read_text(std::string_view text, std::size_t piece = std::string::npos) {
  protocol::Results results;
  results::TextReader reader;
  for (; !text.empty(); text.remove_prefix(std::min(piece, text.size())))
    reader.feed(text.substr(0, piece), results);
  reader.finish(results);
  // The readers of tests have their say about a pytest banner.
  std::erase_if(results.findings,
                [](const auto& each) { return each.family == protocol::kTestRun; });
  return outline(results);
}

std::string read_xml(std::string_view text) {
  protocol::Results results;
  try {
    results::read_sanitizer_document({"out.xml", text}, results);
  } catch (const Error&) {
    return outline(results) + "damaged\n";
  }
  return outline(results);
}

std::string labelled(std::string_view text, std::string_view label) {
  return cat(label, replace_all(text, "\n", cat('\n', label)));
}

std::size_t pick_up_to(std::size_t most) {
  return static_cast<std::size_t>(pick(0, static_cast<int>(most)));
}

std::string mutilated(std::string_view whole) {
  std::string text(whole);
  for (int cuts = pick(0, 12); cuts > 0; --cuts) {
    const auto other = pick_from(texts()).text;
    text.replace(pick_up_to(text.size()), pick_up_to(40),
                 other.substr(pick_up_to(other.size()), pick_up_to(1) * pick_up_to(60)));
  }
  return text;
}

TEST(Findings, AreReadFromText) {
  for (const auto& [name, text, expected] : texts()) EXPECT_EQ(read_text(text), expected) << name;
}

TEST(Findings, AreReadBehindLabelsAndTimestamps) {
  for (const auto* label : {"12: ", "2026-01-31T12:00:01.1234567Z ", "[2026-01-31 12:00:01] 3: ",
                            "12:00:01 ", "[1,0]<stderr>:", "[rank0]: ", "#7 12.34 ", "\x1b[32m"}) {
    for (const auto& [name, text, expected] : texts())
      EXPECT_EQ(read_text(labelled(text, label)), expected) << name << " behind " << label;
  }
}

TEST(Findings, OfTestsThatRunSideBySideStayApart) {
  for (const auto& [first, second] : {std::pair(kComputeSanitizer[0], kComputeSanitizer[2]),
                                      std::pair(kCompiledIn[0], kCompiledIn[4])}) {
    const std::array lines{split(first.text, '\n'), split(second.text, '\n')};
    std::string mixed;
    for (std::size_t at = 0; at < lines[0].size() + lines[1].size(); ++at) {
      for (const auto test : {0U, 1U}) {
        if (at < lines[test].size()) mixed += cat(test, ": ", lines[test][at], '\n');
      }
    }
    const auto read = read_text(mixed);
    for (const auto& sample : {first, second}) {
      for (const auto& finding : words(replace_all(sample.expected, "\n ", "\t"), "\n"))
        EXPECT_THAT(read, HasSubstr(replace_all(finding, "\t", "\n ") + '\n'));
    }
  }
}

TEST(Findings, OfCountlessProcessesAreAllRead) {
  std::string text = "==1== Memcheck, a memory error detector\n";
  for (int pid = 2; pid < 2002; ++pid) text += cat("==", pid, "== Invalid read of size 1\n");
  const auto lines = words(read_text(text + "==1== ERROR SUMMARY: 0 errors\n"), "\n");
  EXPECT_EQ(lines.size(), 2001U);
  EXPECT_THAT(lines, Not(testing::Contains(HasSubstr("not-checked"))));
}

TEST(Findings, AreReadFromXml) {
  for (const auto& [name, text, expected] : kDocuments) {
    EXPECT_TRUE(results::is_sanitizer_document(text)) << name;
    EXPECT_EQ(read_xml(text), expected) << name;
  }
  EXPECT_FALSE(results::is_sanitizer_document("<testsuite><valgrindoutput/></testsuite>"));
}

TEST(Findings, SayThatXmlIsCutOffWhereverItIs) {
  for (const auto text : {kDocuments[0].text, kDocuments[2].text}) {
    for (std::size_t size = 40; size < text.size(); ++size)
      ASSERT_THAT(read_xml(text.substr(0, size)), HasSubstr("not-checked")) << size;
  }
}

TEST(Findings, DoNotDependOnHowDamagedTextIsSplit) {
  check_property(1500, [] {
    const auto text = mutilated(cat(pick_from(texts()).text, pick_from(texts()).text));
    RC_ASSERT(read_text(text, 1 + pick_up_to(90)) == read_text(text));
  });
}

TEST(Findings, InDamagedXmlAreNeverSilence) {
  check_property(500, [] { RC_ASSERT(!read_xml(mutilated(pick_from(kDocuments).text)).empty()); });
}

}  // namespace
}  // namespace heddle::test
