// about: a kernel's launches, fills and copies follow their stream, a tail launch follows all descendants, and a bad launch fails.
// flags: -std=c++17 -rdc=true -lcudadevrt
// expect: run
#include <cstdio>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)
#define HOLDS(test) do { if (!(test)) return printf("line %d: %s\n", __LINE__, #test), 1; } while (0)

struct Step { char factor; double addend; };

__global__ void apply(int* cell, Step step) { *cell = *cell * step.factor + step.addend; }
__global__ void relay(int* cell) { apply<<<1, 1>>>(cell, {3, 1}); }
__global__ void reverse(int* cells) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = threadIdx.x;
  __syncthreads();
  cells[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void parent(int* cells) {
  apply<<<1, 1, 0, cudaStreamTailLaunch>>>(cells, {10, 0});
  cudaMemsetAsync(cells, 0, sizeof(int), 0);
  apply<<<1, 1>>>(cells, {1, 2});
  relay<<<1, 1>>>(cells);
  cudaMemcpyAsync(cells + 1, cells, sizeof(int), cudaMemcpyDeviceToDevice, 0);
  reverse<<<1, 40, 40 * sizeof(int), cudaStreamFireAndForget>>>(cells + 8);
  cells[2] = cudaGetLastError();
  apply<<<1, 2000>>>(cells, {0, 0});
  cells[3] = cudaGetLastError();
}

// Children may use what the block wrote before a barrier, and what another stream wrote before an event.
__global__ void hand_over(int* cells) {
  cells[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x != 0) return;
  cudaStream_t first, second;
  cudaEvent_t done;
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking), cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
  relay<<<1, 1, 0, first>>>(cells + 39);
  cudaEventRecord(done, first), cudaStreamWaitEvent(second, done, 0);
  apply<<<1, 1, 0, second>>>(cells + 39, {2, 0});
  cells[0] = 2;
  cudaEventDestroy(done), cudaStreamDestroy(first), cudaStreamDestroy(second);
}

int main() {
  int *cells, host[48];
  CHECK(cudaMalloc(&cells, sizeof host));
  CHECK(cudaMemset(cells, 1, sizeof host));
  parent<<<1, 1>>>(cells);
  CHECK(cudaMemcpy(host, cells, sizeof host, cudaMemcpyDeviceToHost));
  HOLDS(host[0] == 70 && host[1] == 7 && host[8] == 39 && host[47] == 0);
  HOLDS(host[2] == cudaSuccess && host[3] != cudaSuccess);
  hand_over<<<1, 40>>>(cells);
  CHECK(cudaMemcpy(host, cells, sizeof host, cudaMemcpyDeviceToHost));
  HOLDS(host[0] == 2 && host[39] == 8);
  puts("ok");
}
