#pragma once

// The names of CUDA and HIP differ in little but their prefix: GPU(Malloc) is cudaMalloc or
// hipMalloc.

#ifdef __HIP__
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#endif

namespace device {

/// Throws unless `status` is a success. `action` completes "cannot ...".
void check(GPU(Error_t) status, const char* action);

}  // namespace device
