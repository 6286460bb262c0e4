// about: a block overwrites the tile that its predecessor staged in shared memory before it raised a flag.
// expect: run
#include <cstdio>

constexpr int TILE = 64, TILES = 4;

__global__ void shift_down(int* data, volatile int* has_read) {
  __shared__ int staged[TILE];
  int t = threadIdx.x, tile = blockIdx.x;
  staged[t] = data[tile * TILE + t];
  __syncthreads();
  if (t == 0) {
    has_read[tile] = 1;
    while (tile > 0 && !has_read[tile - 1]) {}
  }
  __syncthreads();
  if (tile > 0) data[(tile - 1) * TILE + t] = staged[TILE - 1 - t];
}

int main() {
  int host[TILES * TILE], *data, *has_read;
  for (int i = 0; i < TILES * TILE; i++) host[i] = i;
  cudaMalloc(&data, sizeof host);
  cudaMalloc(&has_read, TILES * sizeof *has_read);
  cudaMemset(has_read, 0, TILES * sizeof *has_read);
  cudaMemcpy(data, host, sizeof host, cudaMemcpyHostToDevice);
  shift_down<<<TILES, TILE>>>(data, has_read);
  if (cudaMemcpy(host, data, sizeof host, cudaMemcpyDeviceToHost)) return puts("failed"), 1;
  for (int i = 0; i < (TILES - 1) * TILE; i++)
    if (host[i] != (i / TILE + 2) * TILE - 1 - i % TILE) return printf("%d at %d\n", host[i], i), 1;
  puts("ok");
}
