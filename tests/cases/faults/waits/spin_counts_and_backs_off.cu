// flags: -lineinfo -std=c++17
// expect: fault 7
// about: a flag is never raised. The loop doubles its sleep, and counts its trips.

__global__ void await(volatile int* flag, int* out) {
  int trips = 0;
  for (unsigned pause = 8; !*flag; pause = min(2 * pause, 256u), ++trips) __nanosleep(pause + trips % 5);
  *out = trips;
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  await<<<1, 32>>>(cells, cells + 64);
  cudaDeviceSynchronize();
}
