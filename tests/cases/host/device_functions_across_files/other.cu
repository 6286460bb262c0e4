#include "shared.h"

__device__ int twice(int x) { return 2 * x; }
__device__ int Base::first() { return 1; }
__device__ int Base::second() { return 2; }
