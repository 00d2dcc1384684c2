# Joins parts/ into utils.cmake, which a project can then take as a single file, as the example does:
#
#   cmake [-DOUTPUT=FILE] -P bundle.cmake
cmake_minimum_required(VERSION 3.21)

set(parts "${CMAKE_CURRENT_LIST_DIR}/parts")
if(NOT OUTPUT)
  set(OUTPUT "${CMAKE_CURRENT_LIST_DIR}/utils.cmake"
             "${CMAKE_CURRENT_LIST_DIR}/../../examples/matmul/cmake/utils.cmake")
endif()

set(bundle [[
# HeddleGpu: one source tree for CUDA and HIP. The manual is docs/guides/cmake.md in heddle's repository.
#
# This file needs no other. It is generated from parts/ by bundle.cmake, so make changes there.
cmake_policy(VERSION 3.21...3.25)
]])

foreach(name common scope arches supported requests toolkits backend language python torch
             hipify targets tests vllm_style)
  file(READ "${parts}/${name}.cmake" text)
  string(APPEND bundle "\n# ---- parts/${name}.cmake\n\n${text}")
endforeach()

foreach(name hipify.py torch_facts.py explain_torch_header.sh run_test.sh)
  file(READ "${parts}/${name}" text)
  string(APPEND bundle "\n# ---- parts/${name}\n\n"
         "set_property(GLOBAL PROPERTY _heddle_gpu_script_${name} [==[\n${text}]==])\n")
endforeach()

foreach(path IN LISTS OUTPUT)
  file(WRITE "${path}" "${bundle}")
endforeach()
