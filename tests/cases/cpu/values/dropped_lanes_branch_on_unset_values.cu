// about: lanes past a tile's end choose between two computations by unset keys, and their results are dropped.
// expect: run
#include <cstdio>

constexpr int N = 32, VALID = 20;

__global__ void combine(const int* keys, int* out) {
  int t = threadIdx.x, value;
  asm("{ .reg .pred p;\n"
      "setp.ne.s32 p, %1, 0;\n"
      "@p bra FIRST_OF_RUN;\n"
      "mad.lo.s32 %0, %2, %2, 1;\n"
      "bra CHOSEN;\n"
      "FIRST_OF_RUN: neg.s32 %0, %2;\n"
      "CHOSEN: }"
      : "=r"(value) : "r"(keys[t]), "r"(t));
  if (t < VALID) out[t] = value;
}

int main() {
  int host[VALID], *keys, *out;
  for (int i = 0; i < VALID; i++) host[i] = i % 3;
  cudaMalloc(&keys, N * sizeof *keys);
  cudaMalloc(&out, sizeof host);
  cudaMemcpy(keys, host, sizeof host, cudaMemcpyHostToDevice);
  combine<<<1, N>>>(keys, out);
  if (cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost)) return puts("failed"), 1;
  for (int i = 0; i < VALID; i++)
    if (host[i] != (i % 3 ? -i : i * i + 1)) return printf("%d at %d\n", host[i], i), 1;
  puts("ok");
}
