// about: new and delete align, count and size as on the host.
// flags: -std=c++17
// expect: run
#include <new>

#include "both_sides.h"

struct alignas(64) Line {
  int value = 3;
  BOTH ~Line() {}
};

// Records the size that it allocates, and takes off the size that it is told to free.
struct Sized {
  int value = 2;
  static BOTH void* operator new[](size_t size, size_t* record) { return *record = size, record + 1; }
  static BOTH void operator delete[](void* block, size_t size) { ((size_t*)block)[-1] -= size; }
};

BOTH void compute(Log& log, int one) {
  Line* line = new Line;
  NOTE((size_t)line % 64);
  delete line;
  line = new Line[2 + one];
  NOTE((size_t)line % 64), NOTE(line[2].value);
  delete[] line;

  size_t arena[8];
  Sized(*rows)[3] = new (arena) Sized[one + 1][3];
  NOTE(rows[1][2].value), NOTE(arena[0]);
  delete[] rows;
  NOTE(arena[0]);

  int* numbers = new (std::nothrow) int[one + 3]{1, 2};
  NOTE(numbers[1]), NOTE(numbers[3]);
  delete[] numbers;
}
