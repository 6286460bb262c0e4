// Kernels as people commonly write them. Each prints "NAME MEDIAN_MS CHECKSUM", and compare_kernels.py holds the
// checksums of different compilers against each other.
#pragma once
#include "../bench.h"

constexpr int N = 1 << 20;

// Inputs and an output of 4 * N words, which together fit the L2 cache.
struct Data {
  Buffer<float> a{4 * N, [] { return uniform(-1, 1); }}, b{4 * N, [] { return uniform(0.5f, 1.5f); }};
  Buffer<unsigned> bits{4 * N, random_bits}, out{4 * N};

  template <class T> T* output() { return reinterpret_cast<T*>(out.device); }

  // The output starts as zeros, and is read as an array of T after the first launch.
  template <class T, class Launch> void time(const char* name, Launch launch) {
    CHECK_CUDA(cudaMemset(out.device, 0, out.count * sizeof(unsigned)));
    launch(output<T>());
    CHECK_CUDA(cudaGetLastError());
    out.download();
    double checksum = 0;
    for (size_t i = 0; i < out.count * sizeof(unsigned) / sizeof(T); i++) {
      T element;
      memcpy(&element, reinterpret_cast<const char*>(out.host) + i * sizeof(T), sizeof(T));
      checksum += fabs(double(element)) * (1 + i % 7);
    }
    printf("%s %.4f %.17g\n", name, Bench::median_ms([&] { launch(output<T>()); }), checksum);
  }
};

// A grid for `threads` threads in blocks of 256. The kernels ignore its last dimension, which repeats the work.
inline dim3 grid_for(int threads, int repeats) { return dim3((threads + 255) / 256, 1, repeats); }

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
