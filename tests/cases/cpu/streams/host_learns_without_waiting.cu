// about: the host learns of results from a host function, a kernel's flag, and a stream that another thread waited for.
// flags: -std=c++17 -lpthread
// expect: run
#include <cstdio>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)
#define HOLDS(test) do { if (!(test)) return printf("line %d: %s\n", __LINE__, #test), 1; } while (0)
#include <atomic>
#include <thread>

__global__ void answer(int* out, int value) { *out = value; }
__global__ void announce(int* out, volatile int* flag) {
  *out = 3;
  __threadfence_system();
  *flag = 1;
}

int main() {
  int* cells;
  cudaStream_t stream;
  static std::atomic<bool> is_done;
  CHECK(cudaMallocHost(&cells, 4 * sizeof(int)));
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  cells[3] = 0;
  answer<<<1, 1, 0, stream>>>(cells, 1);
  CHECK(cudaLaunchHostFunc(stream, [](void* cells) { ++*(int*)cells, is_done = true; }, cells));
  while (!is_done) {}
  HOLDS(cells[0] == 2);
  announce<<<1, 1, 0, stream>>>(cells + 1, cells + 3);
  while (!*(volatile int*)(cells + 3)) {}
  HOLDS(cells[1] == 3);
  answer<<<1, 1, 0, stream>>>(cells + 2, 4);
  std::thread([=] { cudaStreamSynchronize(stream); }).join();
  HOLDS(cells[2] == 4);
  puts("ok");
}
