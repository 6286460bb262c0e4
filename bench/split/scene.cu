#include "split.h"

__constant__ Sphere spheres[SPHERES];

void place_spheres() {
  Sphere placed[SPHERES];
  for (int i = 0; i < SPHERES; i++) placed[i] = {{i % 4 * 2 - 3.f, i / 4 * 2 - 3.f, i % 3 - 1.f}, 0.8f};
  cudaMemcpyToSymbol(spheres, placed, sizeof placed);
}

__device__ float distance_to(const Sphere& sphere, Vector from, Vector along) {
  Vector offset = sphere.centre - from;
  float middle = dot(offset, along), square = sphere.radius * sphere.radius - dot(offset, offset) + middle * middle;
  return square > 0 && middle > 0 ? middle - sqrtf(square) : 9;
}

__device__ Vector attraction(Vector on, Vector from) {
  Vector offset = from - on;
  float inverse = rsqrtf(dot(offset, offset) + 0.01f);
  return offset * (inverse * inverse * inverse);
}

__device__ float sample(const float* image, int side, int x, int y) {
  return image[min(max(y, 0), side - 1) * side + min(max(x, 0), side - 1)];
}
