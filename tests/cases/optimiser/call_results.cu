// expect: run
#include "agree_with_host.h"

#define BOTH __host__ __device__
BOTH u64 divisor(u64 a, u64 b) { return b == 0 ? a : divisor(b, a % b); }
BOTH unsigned product(unsigned n, unsigned seed) { return n == 0 ? seed : (n | 1) * product(n - 1, seed + n); }
BOTH int mixed(int n) { return n < 2 ? n : n % 3 ? mixed(n - 1) + mixed(n - 2) : 5 ^ mixed(n - 3); }
BOTH void fill(unsigned* to, int n, unsigned value) {
  if (n == 0) return;
  *to = value;
  fill(to + 1, n - 1, value * 3);
}
BOTH int chained(const int* outer, int n) {
  const int own = *outer + n;
  return n == 0 ? *outer : chained(&own, n - 1);
}

TEST(TailCalls) {
  unsigned filled[8] = {};
  fill(filled, a % 9, b);
  const int start = b & 255;
  return divisor(a, b) + product(a % 20, b) + mixed(a % 12) + filled[b % 8] + chained(&start, a % 5);
}

BOTH __noinline__ unsigned squared(unsigned x) { return x * x; }
BOTH __noinline__ unsigned element(const unsigned* array, unsigned index, unsigned scale) { return array ? array[index] * scale : 1; }
BOTH __noinline__ void bump(unsigned* counter) { ++*counter; }

TEST(Calls) {
  unsigned counts[4] = {1, 2, 3, 4}, total = 0;
  for (unsigned i = 0; i < a % 7; i++) {
    total += squared(b) + element(counts, b % 4, 3);
    bump(counts + i % 4);
    total += element(counts, b % 4, 3) * 7;
  }
  return total;
}

BOTH __noinline__ unsigned spin(const unsigned* array, unsigned count) {
  unsigned total = 0;
  for (unsigned i = 0; i < count; i++) total = total * 3 + array[i];
  return total;
}

TEST(CallsThatRead) {
  const unsigned cells[4] = {unsigned(a), unsigned(b), 3, 4};
  unsigned total = 0;
  for (unsigned i = 0; i < a % 7; i++) total = total * 5 + spin(cells, b % 5);
  // The call is never made. It would fault.
  for (unsigned i = 0; i < a % 7; i++) total += total * total % 4 == 2 + (b & 1) ? spin(nullptr, b | 1) : i;
  return total;
}

TEST(CommonStart) {
  unsigned cells[4] = {unsigned(a), unsigned(b), 3, 4};
  unsigned* cell = cells + b % 4;
  if (a & 1) {
    const unsigned first = *cell * 5;
    cells[a % 4] = first;
    return first + *cell;
  }
  cells[a % 3] = 9;
  return *cell * 5 + cells[a % 4];
}

BOTH unsigned scattered(unsigned* carried, u64 seed, unsigned count) {
  unsigned table[40] = {};
  for (unsigned i = 0; i < count; i++) table[(seed + i * 7) % 40] += carried[(seed + i) % 40] += i + 1;
  return table[seed % 40] + table[(seed + 7) % 40];
}

TEST(Frames) {
  unsigned carried[40] = {}, total = scattered(carried, a, b % 5);
  for (unsigned turn = 0; turn < a % 3; turn++) total = total * 3 + scattered(carried, b + turn, a % 9);
  return total + scattered(carried, a ^ b, 1 + b % 3);
}

struct Fields {
  unsigned low : 3;
  int middle : 14;
  unsigned high : 15;
  unsigned short next : 9;
  unsigned char plain;
  u64 wide : 40, rest : 24;
};

TEST(BitFields) {
  Fields fields = {};
  fields.plain = 7, fields.low = a, fields.high = b, fields.middle = a >> 2, fields.next = b, fields.rest = a, fields.wide = b;
  fields.high += fields.middle, fields.rest ^= fields.next;
  return fields.low + fields.middle * 3 + fields.high * 5 + fields.next * 7 + fields.plain + u64(fields.wide) * 11 + fields.rest;
}

int main() {
  cudaDeviceSetLimit(cudaLimitStackSize, 16384);  // Unoptimised, the recursion outgrows the default.
  const bool calls = agrees<TailCalls>("TailCalls") & agrees<Calls>("Calls") & agrees<Frames>("Frames");
  const bool moved = agrees<CallsThatRead>("CallsThatRead") & agrees<CommonStart>("CommonStart");
  if (calls & moved & agrees<BitFields>("BitFields")) puts("ok");
}
