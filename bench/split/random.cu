#include "split.h"

__device__ Random::Random(unsigned seed) : state(seed * 2654435761u + 1) {}

__device__ float Random::uniform() {
  state = state * 1664525 + 1013904223;
  return (state >> 8) * 0x1p-24f;
}

__device__ Vector Random::direction() { return normalised({uniform() - 0.5f, uniform() - 0.5f, uniform() - 0.5f}); }
