cmake_minimum_required(VERSION 3.18)
project(example LANGUAGES CXX CUDA)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)

add_library(compute STATIC compute.cu scale.cu)
add_executable(app main.cpp)
target_link_libraries(app compute)
set_target_properties(compute PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
