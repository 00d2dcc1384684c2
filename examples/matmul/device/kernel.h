#pragma once

// For .cu files, which nvcc, the HIP compiler and a plain C++ compiler all take as they are.

#include "device/device.h"

#if defined(__CUDACC__) || defined(__HIP__)
#define DEVICE_IS_GPU
#include "device/vendor.h"
#else
#include "device/emulator.h"
#endif

namespace device {

template <typename... Arguments>
void launch(void (*kernel)(Arguments...), dim3 grid, dim3 block, StreamHandle stream,
            Arguments... arguments) {
#ifdef DEVICE_IS_GPU
  kernel<<<grid, block, 0, static_cast<GPU(Stream_t)>(stream)>>>(arguments...);
  check(GPU(GetLastError)(), "launch a kernel");
#else
  enqueue(stream, [=] { run_grid(grid, block, [&] { kernel(arguments...); }); });
#endif
}

}  // namespace device
