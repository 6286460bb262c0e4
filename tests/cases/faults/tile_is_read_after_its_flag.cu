// about: a block raises its flag before it has read its tile, which the next block overwrites.
// flags: -lineinfo
// expect: fault 11
__global__ void shift_down(int* data, volatile int* has_read) {
  int t = threadIdx.x, tile = blockIdx.x;
  if (t == 0) {
    has_read[tile] = 1;
    while (tile > 0 && !has_read[tile - 1]) {}
  }
  __syncthreads();
  data[tile == 0 ? 128 + t : t] = data[tile * 64 + t] + 1;
}

int main() {
  int* data;
  cudaMalloc(&data, 256 * sizeof *data);
  cudaMemset(data, 0, 256 * sizeof *data);
  shift_down<<<2, 64>>>(data, data + 192);
  cudaDeviceSynchronize();
}
