// Small structs, local arrays, calls and floating arithmetic.
#include "typical.h"

struct Vec {
  float x, y, z;
  __device__ Vec operator+(const Vec& o) const { return {x + o.x, y + o.y, z + o.z}; }
  __device__ Vec operator-(const Vec& o) const { return {x - o.x, y - o.y, z - o.z}; }
  __device__ Vec operator*(float s) const { return {x * s, y * s, z * s}; }
  __device__ float operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  __device__ float dot(const Vec& o) const { return x * o.x + y * o.y + z * o.z; }
};

__global__ void lennard_jones(const Vec* positions, const unsigned* neighbours, Vec* forces, int n, int count) {
  const int i = thread_index();
  Vec force = {};
  for (int k = 0; k < count; k++) {
    const Vec r = positions[i] - positions[(i + neighbours[k * n + i] % 64 + 1) % n];
    const float squared = r.dot(r) + 0.5f;
    if (squared < 2.5f) {
      const float inverse = 1 / squared, sixth = inverse * inverse * inverse;
      force = force + r * (inverse * sixth * (48 * sixth - 24));
    }
  }
  forces[i] = force;
}

struct Box {
  Vec low, high;
};

__global__ void tree_walk(const Box* boxes, const Vec* points, int* out, int nodes) {
  const Vec point = points[thread_index() / 8];
  int stack[32], depth = 0, hits = 0;
  stack[depth++] = 0;
  while (depth > 0) {
    const int node = stack[--depth];
    const Box box = boxes[node];
    bool inside = true;
    for (int axis = 0; axis < 3; axis++) inside = inside && point[axis] > box.low[axis] - 1.4f && point[axis] < box.high[axis] + 1.4f;
    if (!inside && node > 2) continue;
    if (2 * node + 2 >= nodes) hits++;
    else stack[depth++] = 2 * node + 1, stack[depth++] = 2 * node + 2;
  }
  out[thread_index()] = hits;
}

template <class T> __device__ void exchange(T& a, T& b) {
  const T saved = a;
  a = b, b = saved;
}

__global__ void median_filter(const float* in, float* out, int width) {
  float window[9];
  int count = 0;
  for (int dy = 0; dy < 3; dy++)
    for (int dx = 0; dx < 3; dx++) window[count++] = in[thread_index() + dy * width + dx];
  for (int i = 0; i < 5; i++)
    for (int j = i + 1; j < 9; j++)
      if (window[j] < window[i]) exchange(window[i], window[j]);
  out[thread_index()] = window[4];
}

__global__ void top_eight(const float* in, float* out, int n) {
  float best[8];
  for (float& value : best) value = -2;
  for (int i = 0; i < n; i++) {
    const float value = in[thread_index() + i * 64];
    if (value <= best[7]) continue;
    int at = 7;
    for (; at > 0 && best[at - 1] < value; at--) best[at] = best[at - 1];
    best[at] = value;
  }
  out[thread_index()] = best[7] + best[0];
}

__global__ void solve_small(const float* in, double* out) {
  constexpr int M = 6;
  double a[M][M + 1];
  for (int i = 0; i < M; i++)
    for (int j = 0; j <= M; j++) a[i][j] = in[thread_index() + (i * 7 + j) * 32] + (i == j ? 8 : 0);
  for (int k = 0; k < M; k++)
    for (int i = 0; i < M; i++) {
      if (i == k) continue;
      const double factor = a[i][k] / a[k][k];
      for (int j = k; j <= M; j++) a[i][j] -= factor * a[k][j];
    }
  double sum = 0;
  for (int i = 0; i < M; i++) sum += a[i][M] / a[i][i];
  out[thread_index()] = sum;
}

__global__ void lattice_boltzmann(const float* __restrict__ in, float* __restrict__ out, int width, int height) {
  const int ex[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, ey[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  const float weight[9] = {4 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 9.f, 1 / 36.f, 1 / 36.f, 1 / 36.f, 1 / 36.f};
  const int x = thread_index() % width, y = thread_index() / width;
  float f[9], density = 0, u = 0, v = 0;
  for (int k = 0; k < 9; k++) {
    f[k] = in[(k * height + (y - ey[k] + height) % height) * width + (x - ex[k] + width) % width];
    density += f[k], u += f[k] * ex[k], v += f[k] * ey[k];
  }
  u /= density, v /= density;
  for (int k = 0; k < 9; k++) {
    const float along = ex[k] * u + ey[k] * v;
    const float balance = weight[k] * density * (1 + 3 * along + 4.5f * along * along - 1.5f * (u * u + v * v));
    out[(k * height + y) * width + x] = f[k] + 0.6f * (balance - f[k]);
  }
}

struct Random {
  unsigned state;
  __device__ float next() {
    state ^= state << 13, state ^= state >> 17, state ^= state << 5;
    return (state >> 8) / 16777216.0f + 1e-8f;
  }
};

__global__ void monte_carlo(const unsigned* seeds, float* out, float rate, float volatility, float dt, int steps) {
  Random random{seeds[thread_index()] | 1};
  float price = 100, sum = 0;
  for (int step = 0; step < steps; step++) {
    const float radius = sqrtf(-2 * logf(random.next())), normal = radius * cosf(6.2831853f * random.next());
    price *= expf((rate - 0.5f * volatility * volatility) * dt + volatility * sqrtf(dt) * normal);
    sum += price;
  }
  out[thread_index()] = fmaxf(sum / steps - 90, 0);
}

__global__ void pendulum(const float* in, double* out, double dt, int steps) {
  double angle = in[thread_index()], speed = 0;
  for (int step = 0; step < steps; step++) {
    speed -= dt * (sin(angle) + 0.1 * speed * exp(-pow(angle, 2)));
    angle += dt * speed;
  }
  out[thread_index()] = angle;
}

struct Adam {
  float rate, beta1, beta2, epsilon;
  int step;
};

__global__ void adam(const float* gradients, const float* moments, float* out, int n, Adam options) {
  for (int i = thread_index(); i < n; i += blockDim.x * gridDim.x) {
    const float g = gradients[i], m = options.beta1 * moments[i] + (1 - options.beta1) * g;
    const float v = options.beta2 * moments[n + i] + (1 - options.beta2) * g * g;
    out[i] = options.rate * m / (1 - powf(options.beta1, options.step)) / (sqrtf(v / (1 - powf(options.beta2, options.step))) + options.epsilon);
  }
}

struct Shape {
  __device__ virtual float distance(Vec point) const = 0;
};
struct Sphere : Shape {
  float radius = 0.7f;
  __device__ float distance(Vec point) const override { return sqrtf(point.dot(point)) - radius; }
};
struct Floor : Shape {
  float height = -2;
  __device__ float distance(Vec point) const override { return point.y - height; }
};

__global__ void virtual_calls(const Vec* points, float* out, int steps) {
  const Sphere sphere;
  const Floor floor;
  const Shape* shapes[] = {&sphere, &floor};
  Vec point = points[thread_index()];
  for (int step = 0; step < steps; step++) point = point * (1 - 0.01f * shapes[(step + blockIdx.x) & 1]->distance(point));
  out[thread_index()] = point.x;
}

__device__ float subdivide(const float* heights, int low, int high) {
  if (high - low < 2) return heights[low];
  const int middle = (low + high) / 2;
  return 0.5f * (subdivide(heights, low, middle) + subdivide(heights, middle, high));
}

__global__ void recursion(const float* in, float* out, int count) { out[thread_index()] = subdivide(in + thread_index(), 0, count); }

int main() {
  Data data;
  const float *a = data.a.device, *b = data.b.device;
  const unsigned* bits = data.bits.device;
  const auto* points = reinterpret_cast<const Vec*>(a);
  data.time<float>("lennard_jones", [&](float* out) { lennard_jones<<<grid_for(N / 32, 64), 256>>>(points, bits, (Vec*)out, N / 32, 32); });
  data.time<int>("tree_walk", [&](int* out) { tree_walk<<<grid_for(N, 1), 256>>>((const Box*)a, points + N / 2, out, 127); });
  data.time<float>("median_filter", [&](float* out) { median_filter<<<grid_for(N, 32), 256>>>(a, out, 1024); });
  data.time<float>("top_eight", [&](float* out) { top_eight<<<grid_for(N, 1), 256>>>(a, out, 64); });
  data.time<double>("solve_small", [&](double* out) { solve_small<<<grid_for(N, 4), 256>>>(a, out); });
  data.time<float>("lattice_boltzmann", [&](float* out) { lattice_boltzmann<<<grid_for(N / 16, 128), 256>>>(b, out, 256, 256); });
  data.time<float>("monte_carlo", [&](float* out) { monte_carlo<<<grid_for(N, 1), 256>>>(bits, out, 0.05f, 0.2f, 0.01f, 64); });
  data.time<double>("pendulum", [&](double* out) { pendulum<<<grid_for(N, 1), 256>>>(a, out, 0.01, 20); });
  data.time<float>("adam", [&](float* out) { adam<<<grid_for(N / 16, 32), 256>>>(a, b, out, N, {0.01f, 0.9f, 0.99f, 1e-8f, 10}); });
  data.time<float>("virtual_calls", [&](float* out) { virtual_calls<<<grid_for(N, 2), 256>>>(points, out, 32); });
  data.time<float>("recursion", [&](float* out) { recursion<<<grid_for(N, 1), 256>>>(b, out, 32); });
}
