// expect: compiles
// ptx-lacks: , {%r
// Where a path replaces one word of a 64-bit value, the words stay apart: ptxas before 13.2 can lose the other.
union Wide {
  struct { unsigned low, high; } words;
  unsigned long long both;
};

__global__ void k(const unsigned* in, unsigned* out, unsigned long long n) {
  Wide wide;
  wide.both = n * n;
  if (in[2]) wide.words.low = atomicAdd(out + 3, 1);
  __syncthreads();
  out[0] = wide.words.low * wide.words.high;
}
