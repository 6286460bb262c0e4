#include "split.h"

__global__ void trace(float* out, int bounces) {
  int thread = blockIdx.x * BLOCK + threadIdx.x;
  Random random(thread);
  float sum = 0;
  for (int bounce = 0; bounce < bounces; bounce++) {
    Vector along = random.direction();
    float nearest = 9;
    for (const Sphere& sphere : spheres) nearest = fminf(nearest, distance_to(sphere, {0, 0, 0}, along));
    sum += nearest;
  }
  out[thread] = sum;
}

__global__ void attract(float* out, int tiles) {
  __shared__ Vector tile[BLOCK];
  int thread = blockIdx.x * BLOCK + threadIdx.x;
  Vector own = Random(thread).direction() * 2, force{};
  for (int at = 0; at < tiles; at++) {
    tile[threadIdx.x] = Random(at * BLOCK + threadIdx.x).direction();
    __syncthreads();
    for (Vector other : tile) force = force + attraction(own, other);
    __syncthreads();
  }
  out[thread] = sqrtf(dot(force, force));
}

__global__ void blur(float* out, const float* image, int side) {
  int thread = blockIdx.x * BLOCK + threadIdx.x;
  float sum = 0;
  for (int y = -3; y <= 3; y++)
    for (int x = -3; x <= 3; x++) sum += sample(image, side, thread % side + x, thread / side + y);
  out[thread] = sum / 49;
}
