// about: where the host's long double is a double, so is the device's, and it can compute with one.
// flags: -Xcompiler -mlong-double-64
// expect: run
#include <cstdio>

struct Sample { char tag; long double value; };
__managed__ Sample result;
__global__ void scale(Sample sample, int count, float half) {
  result.value = -(sample.value * count + 0.25L) / half + double(sample.value) + (sample.value > 1);
}

int main() {
  scale<<<1, 1>>>(Sample{'a', 1.5L}, 3, 0.5f);
  cudaDeviceSynchronize();
  puts(sizeof result == 16 && result.value == -7 ? "ok" : "wrong");
}
