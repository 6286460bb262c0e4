# Builds ggml's CUDA back end through its own CMake files, and a program that holds it against the CPU back end:
#   cmake -B build -DGGML=<llama.cpp>/ggml -DCMAKE_CUDA_COMPILER=warpcc && cmake --build build -j && build/operators
cmake_minimum_required(VERSION 3.18)
project(operators C CXX)
set(CMAKE_BUILD_TYPE Release)
set(CMAKE_CUDA_ARCHITECTURES 90-real CACHE STRING "")
set(GGML_CUDA ON CACHE BOOL "")
add_subdirectory(${GGML} ggml)
add_executable(operators operators.cpp)
target_compile_features(operators PRIVATE cxx_std_17)
target_link_libraries(operators ggml)
