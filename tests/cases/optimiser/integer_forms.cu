// expect: compiles
// ptx-has: addc.u64
// ptx-has: shf.l.wrap
// ptx-has: prmt
// ptx-lacks: div.u64
// ptx-lacks: shr.s32
__global__ void carry(unsigned __int128* sum) { sum[0] += sum[1]; }
__global__ void rotate(unsigned long long* x) { *x = *x << 13 | *x >> 51; }
__global__ void swap_bytes(unsigned* x) { *x = *x << 24 | (*x & 0xff00) << 8 | (*x >> 8 & 0xff00) | *x >> 24; }
__global__ void short_dividend(unsigned* out, unsigned index, size_t size) { out[index / size] = index % size; }

__global__ void search(const int* table, int* out, int key, int n) {
  int low = 0;
  for (int high = n; low < high;) {
    const int middle = (low + high) / 2;
    if (table[middle] < key) low = middle + 1;
    else high = middle;
  }
  *out = low;
}
