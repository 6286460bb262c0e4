// flags: -std=c++17
// expect: run
// about: all lanes of a warp issue the same bulk store, as CUTLASS's epilogue does.
#include <cstdio>

__global__ void store(int* out) {
  __shared__ alignas(16) int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 128;\n"
               "cp.async.bulk.commit_group;\n"
               "cp.async.bulk.wait_group.read 0;"
               :: "l"(out), "r"(unsigned(__cvta_generic_to_shared(tile))) : "memory");
}

int main() {
  int *out, last;
  cudaMalloc(&out, 128);
  store<<<1, 32>>>(out);
  puts(!cudaMemcpy(&last, out + 31, sizeof last, cudaMemcpyDeviceToHost) && last == 31 ? "ok" : "wrong");
}
