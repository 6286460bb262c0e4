#include <new>
#include "check.h"

struct Counted {
  int* live;
  __device__ explicit Counted(int* live) : live(live) { ++*live; }
  __device__ ~Counted() { --*live; }
};

__global__ void kernel(int one) {
  int live = 0, *cells = new int[3 * one]();
  void* room[1];
  Counted *heap = new Counted(&live), *placed = new (room) Counted(&live);
  CHECK(live == 2 && cells[2] == 0);
  placed->~Counted();
  delete heap;
  delete[] cells;
  CHECK(live == 0);
}

int main(int argc, char**) {
  kernel<<<1, 1>>>(argc);
  return finish();
}
