// Steps a damped average. Needs: taking a fixed mode, and the parts of powf that do not change, out of a loop.
#include "../bench.h"

enum class Floor { inside, outside };

__host__ __device__ inline void advance(float* __restrict__ x, float* __restrict__ mean, float* __restrict__ power, const float* __restrict__ push, float a, float b, float scale, int steps, Floor floor) {
  *x = *mean = *power = 0;
  for (int t = 1; t <= steps; t++) {
    float p = *push / scale;
    *mean = a * *mean + (1 - a) * p;
    *power = b * *power + (1 - b) * p * p;
    float level = *power / (1 - powf(b, t));
    float size = floor == Floor::inside ? sqrtf(level + 1e-3f) : sqrtf(level) + 1e-3f;
    *x -= 0.01f * (*mean / (1 - powf(a, t)) / size + 0.5f * *x);
  }
}

__global__ void step(float* __restrict__ x, float* __restrict__ mean, float* __restrict__ power, const float* __restrict__ push, size_t n, float a, float b, float scale, int steps, Floor floor) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) advance(x + i, mean + i, power + i, push + i, a, b, scale, steps, floor);
}

int main(int argc, char** argv) {
  Bench bench("damped_steps", argc, argv);
  const int n = bench.size(10000, 100), steps = bench.size(400, 9);
  Buffer<float> push(n, [] { return uniform(1, 200); }), x(n), mean(n), power(n);
  auto launch = [&] { step<<<(n + 255) / 256, 256>>>(x.device, mean.device, power.device, push.device, n, 0.9f, 0.99f, 256, steps, Floor::inside); };
  bench.run(x, launch, [&] {
    bench.sample(n, 200, [&](size_t i) {
      float want, m, p;
      advance(&want, &m, &p, &push[i], 0.9f, 0.99f, 256, steps, Floor::inside);
      expect_near(i, x[i], want, 1e-3);
    });
  });
}
