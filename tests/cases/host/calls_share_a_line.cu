// about: a device function that a line only asks about is not mistaken for the host function that it calls.
// flags: -std=c++17
// expect: run
#include <cstdio>

struct Both {
  __device__ int get() { return 1; }
  int get(int value) { return value; }
  __device__ int operator-() { return 0; }
  int operator+(int value) { return value; }
};
__managed__ int result;
__global__ void step(int value) { result += value; }
int step(long value) { return value; }
#define ALL(both) (both.get(1) + sizeof(both.get()) + sizeof(-both) + (both + 2))

int main() {
  Both both;
  decltype(both.get()) sum = both.get(sizeof(both.get()));
  sum += ALL(both);
  step<<<1, 1>>>(step(3L));
  cudaDeviceSynchronize();
  puts(sum == 15 && result == 3 ? "ok" : "wrong");
}
