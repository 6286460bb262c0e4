// Counts mismatches between strings. Needs: comparing bytes without widening them first.
#include "../bench.h"

__host__ __device__ inline int first_near(const char* __restrict__ text, const char* __restrict__ key, unsigned at, int keys, int width, int limit) {
  for (int k = 0; k < keys; k++) {
    int mismatches = 0;
    for (int j = 0; j < width; j++)
      if (text[at + j] != key[k + j]) mismatches++;
    if (mismatches < limit) return k;
  }
  return keys;
}

__global__ void search(const char* __restrict__ text, const char* __restrict__ key, int* __restrict__ found, unsigned n, int keys, int width, int limit) {
  unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < n) found[at] = first_near(text, key, at, keys, width, limit);
}

int main(int argc, char** argv) {
  Bench bench("byte_mismatches", argc, argv);
  const int n = bench.size(1 << 14, 100), keys = bench.size(2000, 40), width = 11, limit = 2;
  auto letter = [] { return "ACGT"[random_bits() % 4]; };
  Buffer<char> text(n + width, letter), key(keys + width, letter);
  Buffer<int> found(n);
  auto launch = [&] { search<<<(n + 255) / 256, 256>>>(text.device, key.device, found.device, n, keys, width, limit); };
  bench.run(found, launch, [&] { bench.sample(n, 500, [&](size_t i) { expect_equal(i, found[i], first_near(text.host, key.host, i, keys, width, limit)); }); });
}
