cmake_minimum_required(VERSION 3.16)
project(matmul LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(MATMUL_TILE 16 CACHE STRING "Rows and columns in one tile of the product")

add_library(matmul src/half.cpp src/matmul.cpp src/copy.cpp)
target_compile_definitions(matmul PRIVATE MATMUL_TILE=${MATMUL_TILE})

enable_testing()
foreach(name matmul_test copy_test)
  add_executable(${name} tests/${name}.cpp)
  target_link_libraries(${name} PRIVATE matmul)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
