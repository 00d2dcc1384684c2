cmake_minimum_required(VERSION 3.22)

# A project that fetches this repository gets the CMake package, and nothing that must be built.
if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  add_subdirectory(cmake/heddle-gpu)
  return()
endif()

project(heddle VERSION 0.1.0 LANGUAGES CXX)

option(HEDDLE_TESTS "Build the tests" OFF)
option(HEDDLE_FUZZ "Build the fuzzer; needs clang" OFF)
option(HEDDLE_WERROR "Treat warnings as errors" OFF)
option(HEDDLE_PRECOMPILE "Precompile the standard library's and GoogleTest's headers" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# Most of a file's time goes into the standard library, so files of one folder are compiled together.
option(CMAKE_UNITY_BUILD "Compile several files as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 9 CACHE STRING "How many files of src/ are compiled as one; 0 for a whole folder")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With paths relative to the checkout, a second clone hits the first one's cache.
  # Without that sloppiness, ccache stores nothing that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion
                    -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 gives these falsely for std::string and std::variant when it optimizes.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-stringop-overflow)
endif()
if(HEDDLE_WERROR)
  add_compile_options(-Werror)
endif()

add_subdirectory(src)
set(HEDDLE_GPU_INSTALL ON)
add_subdirectory(cmake/heddle-gpu)
add_subdirectory(packaging)
add_subdirectory(hardware-kit)
add_subdirectory(tests/fuzz)
if(HEDDLE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(HEDDLE_PRECOMPILE)
  set(headers <algorithm> <array> <cmath> <deque> <functional> <map> <memory> <mutex> <optional> <set>
              <span> <string> <thread> <variant> <vector>)
  target_precompile_headers(heddle_support_base PRIVATE ${headers})
  get_directory_property(targets DIRECTORY src BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM targets heddle_support_base)
  foreach(target ${targets})
    target_precompile_headers(${target} REUSE_FROM heddle_support_base)
  endforeach()
  if(HEDDLE_TESTS)
    target_precompile_headers(test_rigs PRIVATE ${headers} <gmock/gmock.h> <gtest/gtest.h>)
    target_precompile_headers(unit_tests REUSE_FROM test_rigs)
    target_precompile_headers(system_tests REUSE_FROM test_rigs)
  endif()
endif()
