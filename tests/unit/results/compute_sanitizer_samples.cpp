#include "unit/results/finding_samples.h"

namespace heddle::test {

FindingSamples compute_sanitizer_samples() {
  return {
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
       "compute-sanitizer error not-checked: Target application terminated before first "
       "instrumented "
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
  };
}

}  // namespace heddle::test
