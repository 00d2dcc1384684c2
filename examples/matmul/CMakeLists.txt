cmake_minimum_required(VERSION 3.21)
project(matmul LANGUAGES CXX)

set(MATMUL_COMPONENTS "transport;mul_mat" CACHE STRING "Any of transport, mul_mat, and torch with mul_mat")
option(MATMUL_PLANT_OVERRUN "Make the kernel write past the end of its output" OFF)

# The HeddleGpu package. A run checks out only this folder, so the folder has a copy of its own.
include(cmake/utils.cmake)

set(CMAKE_CXX_STANDARD 17)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wconversion>")
enable_testing()
heddle_gpu_enable()

# Under a GPU's driver, valgrind has much to say and sees nothing of a kernel.
if(HEDDLE_GPU_BACKEND STREQUAL "CPU")
  set(valgrind_on_cpu VALGRIND)
endif()

# PyTorch loads the shared runtime, and a process should have only one.
if("torch" IN_LIST MATMUL_COMPONENTS)
  set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
endif()

add_subdirectory(device)
foreach(component IN LISTS MATMUL_COMPONENTS)
  add_subdirectory(${component})
endforeach()
