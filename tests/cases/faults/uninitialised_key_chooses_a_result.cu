// about: an unset key chooses between two constants by a branch, and the choice goes to the host.
// flags: -lineinfo
// expect: fault 14
__global__ void choose(const int* keys, int* out) {
  int value;
  asm("{ .reg .pred p;\n"
      "mov.s32 %0, 1;\n"
      "setp.ne.s32 p, %1, 0;\n"
      "@p bra CHOSEN;\n"
      "mov.s32 %0, 2;\n"
      "CHOSEN: }"
      : "=r"(value) : "r"(keys[threadIdx.x]));
  // The store is where the result leaves the thread.
  out[threadIdx.x] = value;
}

int main() {
  int host[32], *keys, *out;
  cudaMalloc(&keys, sizeof host);
  cudaMalloc(&out, sizeof host);
  choose<<<1, 32>>>(keys, out);
  cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
}
