// about: the host fills, reads and writes out one half of a pinned page while copies use the other half.
// flags: -std=c++17 -lpthread
// expect: run
#include <cstdio>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)
#define HOLDS(test) do { if (!(test)) return printf("line %d: %s\n", __LINE__, #test), 1; } while (0)
#include <unistd.h>

int main() {
  char *device, *pinned;
  int ends[2];
  cudaEvent_t done[2];
  CHECK(cudaMalloc(&device, 512));
  CHECK(cudaMallocHost(&pinned, 1024));
  for (cudaEvent_t& event : done) CHECK(cudaEventCreate(&event));
  HOLDS(pipe(ends) == 0);
  for (int round = 0; round < 20; ++round) {
    char* half = pinned + 512 * (round % 2);
    CHECK(cudaEventSynchronize(done[round % 2]));
    HOLDS(round < 2 || half[511] == round - 2);
    for (int i = 0; i < 512; ++i) half[i] = round;
    HOLDS(write(ends[1], half, 512) == 512 && read(ends[0], half, 512) == 512);
    CHECK(cudaMemcpyAsync(device, half, 512, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpyAsync(half, device, 512, cudaMemcpyDeviceToHost));
    CHECK(cudaEventRecord(done[round % 2]));
  }
  CHECK(cudaDeviceSynchronize());
  puts("ok");
}
