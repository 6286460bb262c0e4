// flags: -std=c++17
// expect: run
// The toolkit's inline assembly gets whole addresses, whatever the width of `long`.
#include <cstdio>
#include <cuda_fp16.h>

__managed__ int rounds = 3;

__global__ void kernel(const int4* in, __half* sum) { atomicAdd(sum, __half(__ldg(in).w * rounds)); }

int main() {
  int4* in;
  __half* sum;
  cudaMallocManaged(&in, sizeof *in);
  cudaMallocManaged(&sum, 2 * sizeof *sum);
  *in = {1, 2, 3, 4}, *sum = 0.5f, rounds += 2;
  kernel<<<1, 2>>>(in, sum);
  cudaDeviceSynchronize();
  puts(float(*sum) == 40.5f ? "ok" : "wrong");
}
