#define FACTOR 3
__device__ int scale(int x);
