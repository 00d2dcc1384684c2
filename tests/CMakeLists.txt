find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Other people's test data. The tests that need it skip when it is not there.
set(HEDDLE_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "Other people's test data")

# Assertions name their file; without the checkout's path in it, clones share ccache's entries.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/= -O0)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 9)

function(heddle_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_rigs GTest::gtest_main ${ARGN})
  gtest_discover_tests(${folder}_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${folder})
endfunction()

file(GLOB rig_sources CONFIGURE_DEPENDS rigs/*.cpp)
add_library(test_rigs STATIC ${rig_sources})
target_include_directories(test_rigs PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_rigs PUBLIC heddle_support_http heddle_workflow_expr GTest::gmock)
set_property(SOURCE rigs/paths.cpp PROPERTY COMPILE_DEFINITIONS
             HEDDLE_PROGRAM="$<TARGET_FILE:heddle>" HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
             HEDDLE_SHARED_DIR="${HEDDLE_SHARED_DIR}")

# The stand-in for NVIDIA's management library, as a current driver and an old one have it.
find_path(NVML_INCLUDE_DIR nvml.h HINTS ${HEDDLE_NVML_PREFIX} PATHS /usr/local/cuda
          PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include)
if(NVML_INCLUDE_DIR)
  foreach(driver current old)
    add_library(nvml_${driver} SHARED programs/nvml_stand_in.cpp)
    target_include_directories(nvml_${driver} SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
    target_include_directories(nvml_${driver} PRIVATE ${PROJECT_BINARY_DIR}/include/gpu_devices)
    set_target_properties(nvml_${driver} PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                          LIBRARY_OUTPUT_DIRECTORY nvml-${driver})
  endforeach()
  target_compile_definitions(nvml_old PRIVATE OLD_DRIVER)
endif()

# The stand-ins for CUDA's driver and for HIP. Like the real ones, they need no C++ library.
function(heddle_stand_in name library version include_folder)
  if(include_folder)
    add_library(${name}_stand_in SHARED programs/${name}_stand_in.cpp)
    target_include_directories(${name}_stand_in SYSTEM PRIVATE ${include_folder})
    target_compile_definitions(${name}_stand_in PRIVATE ${ARGN})
    target_link_options(${name}_stand_in PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
    set_target_properties(${name}_stand_in PROPERTIES OUTPUT_NAME ${library} SOVERSION ${version}
                          LIBRARY_OUTPUT_DIRECTORY ${name}-stand-in)
  endif()
endfunction()
find_path(CUDA_INCLUDE_DIR cuda.h HINTS ${HEDDLE_CUDA_PREFIX} PATHS /usr/local/cuda
          PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include)
heddle_stand_in(cuda cuda 1 ${CUDA_INCLUDE_DIR})
find_path(HIP_INCLUDE_DIR hip/hiprtc.h PATHS /opt/rocm/include)
heddle_stand_in(hip amdhip64 5 ${HIP_INCLUDE_DIR} __HIP_PLATFORM_AMD__)

add_library(journal_trap SHARED programs/journal_trap.cpp)
target_link_options(journal_trap PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)

add_library(sanitizer_options OBJECT programs/sanitizer_options.cpp)
target_compile_definitions(sanitizer_options PRIVATE SANITIZER_REPORTS="${PROJECT_BINARY_DIR}/reports")
if(CMAKE_CXX_FLAGS_DEBUG MATCHES -fsanitize=address)
  target_link_libraries(heddle PRIVATE sanitizer_options)
endif()

set_property(TARGET fleet_simulation PROPERTY EXCLUDE_FROM_ALL OFF)
add_test(NAME FleetSimulation.LosesNoJob COMMAND fleet_simulation)
set_tests_properties(FleetSimulation.LosesNoJob PROPERTIES LABELS basic)

heddle_tests(unit heddle_cli heddle_hosts_slurm fuzz_targets rapidcheck)
heddle_tests(system heddle_history heddle_storage)
add_dependencies(system_tests heddle record-nvml journal_trap)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/label_tiers.cmake)
