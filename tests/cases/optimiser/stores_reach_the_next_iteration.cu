// expect: run
#include "agree_with_host.h"

#define CELLS unsigned cells[8] = {unsigned(a), unsigned(b), 3, 4, 5, 6, 7, 8}, *sum = cells + b % 8, *other = cells + a / 3 % 8
// A small bound would have the loops unrolled.
#define REPEAT for (unsigned i = 0, count = a % 11 + (b == 99) * a; i < count; i++)

TEST(ReadsOverlap) {
  CELLS;
  REPEAT *sum += cells[i % 8] * 3;
  return *sum + *other;
}

TEST(WrittenAfterTheStore) {
  CELLS;
  REPEAT *sum += i + 1, cells[i % 8] ^= 9;
  return *sum + *other;
}

TEST(WrittenBeforeTheLoad) {
  CELLS;
  REPEAT cells[i % 8] = i, *sum += 5;
  return *sum + *other;
}

TEST(WrittenBetween) {
  CELLS;
  REPEAT {
    const unsigned old = *sum;
    *other += 7;
    *sum = old * 3 + cells[i % 8];
  }
  return *sum + *other;
}

TEST(Exchanged) {
  unsigned cells[8] = {unsigned(a), unsigned(b), 3, 4, 5, 6, 7, 8}, *pair = cells + b % 7, total = 0;
  REPEAT {
    const unsigned first = pair[0], second = pair[1];
    pair[0] = second, pair[1] = first;
    total = total * 3 + cells[i % 8];
  }
  return total + pair[0];
}

TEST(NarrowerStore) {
  CELLS;
  REPEAT *reinterpret_cast<unsigned char*>(sum) = *sum / 5 + cells[i % 8];
  return *sum + *other;
}

int main() {
  const bool carried = agrees<ReadsOverlap>("ReadsOverlap") & agrees<WrittenBetween>("WrittenBetween") & agrees<Exchanged>("Exchanged");
  const bool loaded = agrees<WrittenAfterTheStore>("WrittenAfterTheStore") & agrees<WrittenBeforeTheLoad>("WrittenBeforeTheLoad");
  if (carried & loaded & agrees<NarrowerStore>("NarrowerStore")) puts("ok");
}
