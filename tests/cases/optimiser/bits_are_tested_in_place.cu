// expect: compiles
// ptx-has: , 1024;
// ptx-lacks: shr.
__global__ void gray(const unsigned* table, unsigned* out, unsigned data) {
  unsigned result = 0;
  for (int bit = 0; bit < 12; bit++, data >>= 1)
    if (data & 1) result ^= table[bit];
  *out = result;
}
