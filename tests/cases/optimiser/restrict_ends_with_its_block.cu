// expect: run
#include "agree_with_host.h"

// Two pointers to the same cells, which the optimiser cannot tell.
#define CELLS int store[12] = {int(a % 99), int(b % 99), 3, 4, 5, 6, 7, 8, 9}, *volatile hidden = store, *m = hidden, *alias = hidden
#define DIGEST u64(m[0]) * 1001 + m[1] * 101 + m[2] * 11 + m[4] + m[9]

struct View { int *first, *second; };
__host__ __device__ View view(int* x, int* y) {
  int *__restrict__ first = x, *__restrict__ second = y;
  return {first, second};
}

TEST(PointersOutliveTheBlock) {
  CELLS;
  const View both = view(m, alias);
  both.second[0] = both.first[0] + 5;
  m[1] = both.first[0];
  return DIGEST;
}

TEST(EachIterationPromisesAnew) {
  CELLS;
  for (unsigned i = 0; i < a % 11; i++) {
    int* __restrict__ to = m + i % 2 * 4;
    int* __restrict__ from = alias + (i + 1) % 2 * 4;
    if (i == b % 7) continue;
    to[0] += from[0], to[1] += from[0] + from[1];
    if (i == 8) goto end;
  }
end:
  return DIGEST;
}

TEST(AssignedAgain) {
  CELLS;
  int* __restrict__ outer = m + 4;
  outer = alias + 4;
  const int old = outer[0];
  {
    int* __restrict__ inner = outer;
    inner[0] = old + 7;
  }
  return outer[0];
}

TEST(DerivedThroughAnInteger) {
  CELLS;
  int* __restrict__ outer = m;
  const int old = outer[0];
  {
    int* __restrict__ inner = (int*)((u64(outer) + 3) & ~3ull);
    inner[0] = old + 9;
  }
  return outer[0];
}

int main() {
  const bool all = agrees<PointersOutliveTheBlock>("outlive") && agrees<EachIterationPromisesAnew>("iteration") &&
                   agrees<AssignedAgain>("assigned") && agrees<DerivedThroughAnInteger>("integer");
  puts(all ? "ok" : "wrong");
}
