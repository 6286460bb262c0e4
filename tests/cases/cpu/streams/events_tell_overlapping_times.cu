// about: events in two streams overlap, and the time between two in one stream includes what the host did meanwhile.
// flags: -std=c++17 -lpthread
// expect: run
#include <cstdio>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)
#define HOLDS(test) do { if (!(test)) return printf("line %d: %s\n", __LINE__, #test), 1; } while (0)
#include <chrono>
#include <thread>

__global__ void churn(float* cell, int rounds) {
  for (int i = 0; i < rounds; ++i) cell[threadIdx.x] = sinf(cell[threadIdx.x] + 1);
}

int main() {
  float *cells, time;
  cudaStream_t first, second;
  cudaEvent_t early, late;
  CHECK(cudaMalloc(&cells, 8));
  CHECK(cudaMemset(cells, 0, 8));
  CHECK(cudaStreamCreate(&first));
  CHECK(cudaStreamCreate(&second));
  CHECK(cudaEventCreate(&early));
  CHECK(cudaEventCreate(&late));
  churn<<<1, 1, 0, first>>>(cells, 200000);
  CHECK(cudaEventRecord(late, first));
  CHECK(cudaEventRecord(early, second));
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaEventElapsedTime(&time, early, late));
  HOLDS(time > 0);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK(cudaEventRecord(early, second));
  CHECK(cudaEventSynchronize(early));
  CHECK(cudaEventElapsedTime(&time, late, early));
  HOLDS(time >= 19);
  puts("ok");
}
