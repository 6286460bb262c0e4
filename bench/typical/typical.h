// Kernels as people commonly write them.
#pragma once
#include "../bench.h"

constexpr int N = 1 << 20;

// Inputs and an output of 4 * N words, which together fit the L2 cache.
struct Data {
  Buffer<float> a{4 * N, [] { return uniform(-1, 1); }}, b{4 * N, [] { return uniform(0.5f, 1.5f); }};
  Buffer<unsigned> bits{4 * N, random_bits}, out{4 * N};

  template <class T, class Launch> void time(const char* name, Launch launch) {
    time_with_checksum<T>(name, out, [&] { launch(reinterpret_cast<T*>(out.device)); });
  }
};

// A grid for `threads` threads in blocks of 256. The kernels ignore its last dimension, which repeats the work.
inline dim3 grid_for(int threads, int repeats) { return dim3((threads + 255) / 256, 1, repeats); }

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
