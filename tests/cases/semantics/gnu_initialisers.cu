// about: GNU forms that nvcc accepts: ranges of elements, compound literals that define their type, local labels.
// expect: run
#include <cstdio>

__managed__ int failed_line;
#define EXPECT(...) if (!(__VA_ARGS__)) failed_line = __LINE__

__global__ void kernel(float one) {
  __label__ done;
  int table[6] = {[0 ... 3] = 7, [4] = 1};
  EXPECT(table[0] == 7 && table[3] == 7 && table[4] == 1 && table[5] == 0);
  EXPECT(((union { float f; int i; }){one}).i == 0x3f800000);
  EXPECT(sizeof(int[2]){1, 2} == 8);
  goto done;
  EXPECT(false);
done:;
}

int main() {
  kernel<<<1, 1>>>(1);
  if (cudaDeviceSynchronize() || failed_line) return printf("line %d\n", failed_line), 1;
  puts("ok");
}
