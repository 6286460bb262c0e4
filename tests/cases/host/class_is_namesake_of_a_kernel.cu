// flags: -std=c++17
// expect: run
// A class is constructed in a function that also names a kernel of the same name, in another namespace.
#include <cstdio>
struct level { int get() { return 3; } };
namespace slow { __global__ void level(int* out) { *out = 4; } }
int main() {
  int* cell;
  cudaMallocManaged(&cell, sizeof *cell);
  int both[] = {level().get(), [&] { [] { return slow::level; }()<<<1, 1>>>(cell); return 0; }()};
  cudaDeviceSynchronize();
  puts(both[0] + *cell == 7 ? "ok" : "wrong");
}
