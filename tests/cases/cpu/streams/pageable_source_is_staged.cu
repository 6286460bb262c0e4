// about: a copy from pageable memory returns, with the bytes taken, while its stream is held up.
// flags: -std=c++17 -lpthread
// expect: run
#include <cstdio>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)
#define HOLDS(test) do { if (!(test)) return printf("line %d: %s\n", __LINE__, #test), 1; } while (0)
#include <atomic>

int main() {
  int value = 1, *cell;
  cudaStream_t stream;
  static std::atomic<bool> released;
  CHECK(cudaMalloc(&cell, sizeof value));
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaLaunchHostFunc(stream, [](void*) { while (!released) {} }, nullptr));
  CHECK(cudaMemcpyAsync(cell, &value, sizeof value, cudaMemcpyHostToDevice, stream));
  CHECK(cudaStreamDestroy(stream));
  value = 2, released = true;
  CHECK(cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost));
  HOLDS(value == 1);
  puts("ok");
}
