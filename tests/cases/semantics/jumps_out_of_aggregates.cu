// about: a jump out of an aggregate's initialiser destroys the parts made so far, last first, as with clang 22.
// flags: -std=c++17
// expect: run
#include <cstdio>

__managed__ long ended;
struct Part {
  int digit;
  __device__ Part(int digit) : digit(digit) {}
  __device__ ~Part() { ended = ended * 10 + digit; }
};
struct Whole : Part { Part row[2]; Part last; };

#define UNLESS(stop, digit) ({ if (stop == digit) return; digit; })
__global__ void build(int stop) { Whole whole{{1}, {UNLESS(stop, 2), UNLESS(stop, 3)}, UNLESS(stop, 4)}; }

int main() {
  const long expected[] = {1, 21, 321, 4321};
  for (int stop = 2; stop <= 5; ++stop) {
    ended = 0;
    build<<<1, 1>>>(stop);
    if (cudaDeviceSynchronize() || ended != expected[stop - 2]) return printf("%d gives %ld\n", stop, ended), 1;
  }
  puts("ok");
}
