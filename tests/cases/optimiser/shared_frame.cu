// expect: compiles
// ptx-has: __local_0[400]
// ptx-lacks: __local_1
__device__ int shuffled(const int* keys, int count) {
  int table[100];
  for (int i = 0; i < count; i++) table[keys[i]] = i;
  return table[keys[count]];
}

__global__ void kernel(int* keys, int count) { keys[0] = shuffled(keys, count) + shuffled(keys + 100, count); }
