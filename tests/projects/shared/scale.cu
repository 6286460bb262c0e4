#include "factor.h"

__device__ int scale(int x) { return FACTOR * x; }
