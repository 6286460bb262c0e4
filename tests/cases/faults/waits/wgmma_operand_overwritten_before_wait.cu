// flags: -lineinfo -std=c++17
// arch: sm_90a
// expect: fault 18
// about: a tile is refilled while a wgmma may still be reading it.

__global__ void product(int* out) {
  __shared__ alignas(128) int tile[512];
  for (int i = threadIdx.x; i < 512; i += 128) tile[i] = 0x3c003c00;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  unsigned long long where = (__cvta_generic_to_shared(tile) & 0x3ffff) >> 4 | 8ull << 16 | 16ull << 32;
  float d[4] = {};
  asm volatile("wgmma.fence.sync.aligned;\n"
               "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;\n"
               "wgmma.commit_group.sync.aligned;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(where) : "memory");
  __syncthreads();
  tile[threadIdx.x] = 0;
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
  out[threadIdx.x] = d[0];
#endif
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  product<<<1, 128>>>(cells);
  cudaDeviceSynchronize();
}
