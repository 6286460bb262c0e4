// expect: compiles
// ptx-has: st.shared
// ptx-has: ld.shared
// ptx-has: ld.const
// ptx-has: atom.global
// ptx-lacks: cvta
__constant__ int weights[64];
struct Output { int* total; };
__device__ int sum(const int* first, const int* last) {
  int total = 0;
  while (first != last) total += *first++;
  return total;
}

__global__ void kernel(Output output, int count) {
  __shared__ int tiles[2][64];
  int* tile = count & 1 ? tiles[0] : tiles[1];
  tile[threadIdx.x] = weights[count];
  __syncthreads();
  atomicAdd(output.total, sum(tile, tile + count));
}
