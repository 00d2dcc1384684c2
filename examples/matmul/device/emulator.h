#pragma once

// Enough of CUDA's language to run a kernel's own source on the CPU. Blocks run one after another.
// Each thread of a block has a stack, and runs alone until its next barrier, so a barrier that is
// missing gives a wrong result. There are no warps.

#include <functional>

#include "device/device.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names
#define __global__
#define __device__
#define __shared__ static thread_local

struct dim3 {
  unsigned x = 1;
  unsigned y = 1;
};

inline thread_local dim3 blockIdx;
inline thread_local dim3 threadIdx;

void __syncthreads();
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace device {

void enqueue(StreamHandle stream, std::function<void()> work);

/// Calls `kernel` for each thread of each block. Throws if only some of a block reach a barrier.
void run_grid(dim3 grid, dim3 block, const std::function<void()>& kernel);

}  // namespace device
