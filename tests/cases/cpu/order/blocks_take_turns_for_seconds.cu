// flags: -std=c++17
// expect: run
// about: two blocks hand a token to and fro for longer than a deadlock takes to be reported, and one always waits.
#include <cstdio>
#include <cuda/std/chrono>

enum { DONE = 2 };
__device__ volatile int turn;

__global__ void rally() {
  using namespace cuda::std::chrono;
  for (auto end = system_clock::now() + 3500ms;;) {
    while (turn == 1 - blockIdx.x) {}
    if (turn == DONE) return;
    turn = system_clock::now() > end ? DONE : 1 - blockIdx.x;
  }
}

int main() {
  rally<<<2, 1>>>();
  puts(cudaDeviceSynchronize() == cudaSuccess ? "ok" : "wrong");
}
