#include "unit/results/finding_samples.h"

namespace heddle::test {

FindingSamples valgrind_samples() {
  return {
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
       "valgrind error not-checked: valgrind did not get to its summary of ./app; it was killed, "
       "or "
       "the "
       "program started another without --trace-children=yes\nchecked valgrind\n"},
      {"no start",
       "==7== Memcheck, a memory error detector\nvalgrind:  Fatal error at startup: a function\n",
       "valgrind error not-checked: Fatal error at startup: a function\n"},
      {"a profiler",
       "==7== Callgrind, a call-graph generating cache profiler\n==7== Command: ./a\n", ""},
  };
}

}  // namespace heddle::test
