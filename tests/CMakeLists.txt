find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Other people's test data. The tests that need it skip when it is not there.
set(HEDDLE_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH "Conformance cases and pipelines")

function(heddle_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE test_support GTest::gtest_main ${ARGN})
  target_compile_options(${folder}_tests PRIVATE -O0)
  gtest_discover_tests(${folder}_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${folder})
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC heddle_expr GTest::gmock)
set_property(SOURCE support/paths.cpp PROPERTY COMPILE_DEFINITIONS
             HEDDLE_PROGRAM="$<TARGET_FILE:heddle>" HEDDLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
             HEDDLE_SHARED_DIR="${HEDDLE_SHARED_DIR}")

heddle_tests(unit heddle_run heddle_worker rapidcheck)
heddle_tests(system heddle_store)
add_dependencies(system_tests heddle)
