// about: a kernel may wait for a flag that the host, or a kernel in another stream, sets after its launch.
// flags: -std=c++17
// expect: run
#include <cstdio>
#include <initializer_list>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)
#define EXPECT(test) do { if (!(test)) return printf("line %d: %s\n", __LINE__, #test), 1; } while (0)

__global__ void pass_on(volatile int* from, volatile int* to) {
  while (*from == 0) {}
  *to = *from + 1;
}

int main() {
  int *cells, *relay;
  cudaStream_t first, second, third;
  cudaEvent_t done;
  CHECK(cudaHostAlloc(&cells, 5 * sizeof *cells, cudaHostAllocMapped));
  CHECK(cudaMalloc(&relay, sizeof *relay));
  for (int i = 0; i < 5; ++i) cells[i] = 0;
  for (cudaStream_t* stream : {&first, &second, &third}) CHECK(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking));
  CHECK(cudaEventCreate(&done));
  pass_on<<<1, 1, 0, first>>>(cells + 1, cells + 2);
  CHECK(cudaEventRecord(done, first));
  CHECK(cudaStreamWaitEvent(third, done));
  // A copy from host to host would make the host wait.
  CHECK(cudaMemcpyAsync(relay, cells + 2, sizeof *cells, cudaMemcpyDefault, third));
  CHECK(cudaMemcpyAsync(cells + 3, relay, sizeof *cells, cudaMemcpyDefault, third));
  pass_on<<<1, 1, 0, second>>>(cells, cells + 1);
  EXPECT(cudaEventQuery(done) == cudaErrorNotReady);
  *(volatile int*)cells = 40;
  CHECK(cudaStreamSynchronize(third));
  EXPECT(cells[3] == 42);
  CHECK(cudaDeviceSynchronize());
  puts("ok");
}
