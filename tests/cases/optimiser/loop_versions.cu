// expect: run
// Loops that get a second version or a straight remainder, at every overlap, alignment and length, against the host.
#include <stdio.h>
#include <string.h>

constexpr int WORDS = 160, LONGEST = 37, SHIFTS = 20, CENTRE = 48;

template <int KIND> __host__ __device__ void work(unsigned* to, const unsigned* from, int n) {
  unsigned sum = 0;
  if (KIND == 0) for (int i = 0; i < n; i++) to[i] = from[i] * 3 + 1;
  if (KIND == 1) for (int i = n; i >= 0; i--) to[i] += from[i] >> 1;
  if (KIND == 2) for (unsigned i = n % 5; i < n; i++) to[i] = 7, sum += from[i + 1];
  if (KIND == 3) for (int i = 0; i < n; i++) to[2] += from[i];
  if (KIND == 4) for (int i = 0; i < 2 * n; i += n % 3 + 1) to[i] ^= from[i] + to[i + 1];
  if (KIND == 5) for (int i = 0; i < n; i++) to[0] += from[0], to[1] ^= from[1] + 1;
  if (KIND == 6) for (int i = n / 8; i < n; i++) ((unsigned char*)to)[i] = ((const unsigned char*)from)[i] + 1;
  if (KIND == 7)
    for (int row = 0; row < n; row++) {
      int column = -2;
      for (; column < row % 9 - 2; column++)
        if (column >= 0 && row + column < n) sum = sum * 5 + from[column];
      to[row] = sum + column * (n % 2);
    }
  if (KIND == 8)
    for (int row = 0; row < n; row++)
      for (int column = row % 7; column >= 0; column--) sum = sum * 3 + from[column];
  to[-1] += sum;
}

// The host chooses both pointers, so the kernel cannot tell how they lie.
template <int KIND> __global__ void apply(unsigned* to, const unsigned* from) {
  const int shift = blockIdx.x, n = blockIdx.y, own = (n * SHIFTS + shift) * WORDS + CENTRE;
  work<KIND>(to + own + n % 2, from + own + shift - SHIFTS / 2, n);
}

template <int KIND> bool agrees(unsigned* memory) {
  static unsigned expected[LONGEST][SHIFTS][WORDS];
  for (unsigned i = 0; i < sizeof expected / 4; i++) memory[i] = i * 0x9e3779b9;
  memcpy(expected, memory, sizeof expected);
  for (int n = 0; n < LONGEST; n++)
    for (int shift = 0; shift < SHIFTS; shift++)
      work<KIND>(expected[n][shift] + CENTRE + n % 2, expected[n][shift] + CENTRE + shift - SHIFTS / 2, n);
  apply<KIND><<<dim3(SHIFTS, LONGEST), 1>>>(memory, memory);
  if (cudaDeviceSynchronize() != cudaSuccess || memcmp(expected, memory, sizeof expected)) return printf("kind %d differs\n", KIND), false;
  if constexpr (KIND > 0) return agrees<KIND - 1>(memory);
  return true;
}

int main() {
  unsigned* memory;
  cudaMallocManaged(&memory, LONGEST * SHIFTS * WORDS * sizeof *memory);
  if (agrees<8>(memory)) puts("ok");
}
