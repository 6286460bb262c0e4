// Branches, calls and memory traffic that a compiler can merge, move or leave out.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>

#include <cuda/std/array>
#include <cuda/std/complex>

#include "typical.h"

__global__ void sliding_sum(const float* __restrict__ in, float* __restrict__ out, int n, int length) {
  const int column = thread_index();
  for (int i = 1; i < length; i++) out[i * n + column] = in[(i - 1) * n + column] + in[i * n + column] + in[(i + 1) * n + column];
}

__global__ void running_total(const float* __restrict__ in, float* __restrict__ out, int length) {
  float* row = out + thread_index() * 33;
  row[0] = 0;
  for (int i = 1; i < length; i++) row[i] = row[i - 1] + in[i];
}

__global__ void twin_branches(const float* in, const unsigned* kinds, float* out, int steps) {
  float x = in[thread_index()];
  for (int step = 0; step < steps; step++) {
    if (kinds[thread_index()] >> step % 32 & 1) {
      const float drag = __expf(-x * x) * in[step] + sqrtf(fabsf(x));
      x = 0.5f * drag + 0.1f;
      out[thread_index()] = x;
    } else {
      const float drag = __expf(-x * x) * in[step] + sqrtf(fabsf(x));
      x = -0.25f * drag;
      out[thread_index()] = x;
    }
  }
}

__device__ void accumulate(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ out, int n, int count) {
  *out = 0;
  for (int k = 0; k < count; k++) *out += a[k * n] * b[k];
}

__global__ void restrict_in_callee(const float* a, const float* b, float* out, int n, int count) {
  accumulate(a + thread_index(), b, out + thread_index(), n, count);
  accumulate(b + thread_index(), a, out + n + thread_index(), n, count);
}

struct Settings {
  int count, stride;
  float gain;
};

__global__ void settings_in_memory(const Settings* settings, const float* in, double* out) {
  for (int i = 0; i < settings->count; i++) out[i * settings->stride + thread_index()] = in[thread_index() + i] * settings->gain;
}

__device__ __noinline__ float response(float x, int order) {
  float sum = 0;
  for (int i = 1; i <= order; i++) sum = sum * x + 1.0f / i;
  return sum;
}

__global__ void pure_calls(const float* in, float* out, int count) {
  const float x = in[thread_index()];
  float sum = 0;
  for (int i = 0; i < count; i++) sum += response(x, 6) * in[i] + response(in[i], 6);
  out[thread_index()] = sum;
}

__device__ unsigned common_divisor(unsigned a, unsigned b) { return b == 0 ? a : common_divisor(b, a % b); }
__device__ unsigned bit_count(unsigned x) { return x == 0 ? 0 : (x & 1) + bit_count(x >> 1); }

__global__ void tail_calls(const unsigned* in, unsigned* out) {
  out[thread_index()] = common_divisor(in[thread_index()], in[thread_index() + 1] >> 12) + bit_count(in[thread_index()] >> 20);
}

__global__ void options_in_loop(const float* in, const float* bias, float* out, int count, int activation, bool squared) {
  float sum = 0;
  for (int i = 0; i < count; i++) {
    float x = in[thread_index() + i];
    if (bias) x += bias[i];
    if (activation == 1) x = fmaxf(x, 0);
    else if (activation == 2) x = tanhf(x);
    else if (activation == 3) x = 1 / (1 + expf(-x));
    sum += squared ? x * x : x;
  }
  out[thread_index()] = sum;
}

__global__ void first_iteration(const float* in, float* out, int count) {
  float previous, least, variation = 0;
  bool first = true;
  for (int i = 0; i < count; i++) {
    const float x = in[thread_index() + i];
    if (first) least = x;
    else variation += fabsf(x - previous), least = x < least ? x : least;
    previous = x, first = false;
  }
  out[thread_index()] = variation + least;
}

struct alignas(16) Particle {
  float position[3], mass, velocity[3];
  int kind;
};

__global__ void move_particles(const Particle* in, Particle* out, float dt) {
  Particle p = in[thread_index()];
  for (int axis = 0; axis < 3; axis++) {
    p.position[axis] += p.velocity[axis] * dt;
    if (fabsf(p.position[axis]) > 0.9f) p.velocity[axis] *= -1;
  }
  p.kind = 0;
  out[thread_index()] = p;
}

__global__ void complex_series(const float* in, float* out, int terms) {
  using Complex = cuda::std::complex<float>;
  const Complex z(in[thread_index()] / 2, in[thread_index() + 1] / 2);
  cuda::std::array<Complex, 2> sums{};
  Complex power(1, 0);
  for (int k = 0; k < terms; k++) sums[k % 2] += power * in[k], power *= z;
  out[thread_index()] = norm(sums[0] - sums[1]);
}

__global__ void group_statistics(const float* in, float* out, int count) {
  namespace cg = cooperative_groups;
  const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  float result = 0;
  for (int i = 0; i < count; i++) {
    const float x = in[thread_index() + i], mean = cg::reduce(tile, x, cg::plus<float>()) / tile.size();
    result += __popc(tile.ballot(x > mean)) + tile.shfl_up(x, 1);
  }
  out[thread_index()] = result;
}

__global__ void half_vectors(const float4* in, float4* out, float scale, int rounds) {
  float4 packed = in[thread_index()];
  packed.x = packed.y = packed.z = packed.w = __uint_as_float(__float_as_uint(packed.x) & 0x3bff3bff);
  __half* lanes = reinterpret_cast<__half*>(&packed);
  for (int round = 0; round < rounds; round++)
    for (int i = 0; i < 8; i++) lanes[i] = __float2half(__half2float(lanes[i]) * scale) + lanes[(i + 1) % 8] * __half(0.25f);
  out[thread_index()] = packed;
}

struct Record {
  unsigned kind : 3, level : 7, owner : 12, flags : 10;
};

__global__ void bit_fields(const Record* in, unsigned* out, int count) {
  Record merged = in[thread_index()];
  for (int i = 1; i < count; i++) {
    const Record other = in[thread_index() + i];
    if (other.kind >= merged.kind) merged.level += other.level, merged.flags |= other.flags;
    merged.owner ^= other.owner;
  }
  memcpy(out + thread_index(), &merged, sizeof merged);
}

__global__ void ring_buffer(const float* in, float* out, int count) {
  __shared__ float history[8][256];
  for (int i = 0; i < 8; i++) history[i][threadIdx.x] = 0;
  float sum = 0;
  for (int i = 0; i < count; i++) {
    history[i % 8][threadIdx.x] = in[thread_index() + i];
    sum += history[(i + 5) % 8][threadIdx.x] * (i / 8);
  }
  out[thread_index()] = sum;
}

__global__ void probe_table(const unsigned* keys, const unsigned* table, int* out, unsigned capacity) {
  unsigned key = keys[thread_index()];
  key ^= key >> 16, key *= 0x85ebca6b, key ^= key >> 13;
  int found = -1;
  for (unsigned slot = key % capacity, tries = 0; tries < 32; slot = (slot + 1) % capacity, tries++) {
    if (table[slot] % 16 == 0) break;
    if (table[slot] % 32 == key % 32) {
      found = slot;
      break;
    }
  }
  out[thread_index()] = found;
}

int main() {
  Data data;
  const float *a = data.a.device, *b = data.b.device;
  const unsigned* bits = data.bits.device;
  const Buffer<Settings> settings(1, [] { return Settings{32, N / 32, 1.5f}; });
  data.time<float>("sliding_sum", [&](float* out) { sliding_sum<<<grid_for(N / 32, 64), 256>>>(a, out, N / 32, 32); });
  data.time<float>("running_total", [&](float* out) { running_total<<<grid_for(N / 16, 1), 256>>>(a, out, 33); });
  data.time<float>("twin_branches", [&](float* out) { twin_branches<<<grid_for(N, 1), 256>>>(a, bits, out, 32); });
  data.time<float>("restrict_in_callee", [&](float* out) { restrict_in_callee<<<grid_for(N / 8, 1), 256>>>(a, b, out, N / 8, 32); });
  data.time<double>("settings_in_memory", [&](double* out) { settings_in_memory<<<grid_for(N / 32, 32), 256>>>(settings.device, a, out); });
  data.time<float>("pure_calls", [&](float* out) { pure_calls<<<grid_for(N, 1), 256>>>(a, out, 32); });
  data.time<unsigned>("tail_calls", [&](unsigned* out) { tail_calls<<<grid_for(N, 8), 256>>>(bits, out); });
  data.time<float>("options_in_loop", [&](float* out) { options_in_loop<<<grid_for(N, 4), 256>>>(a, b, out, 64, 1, true); });
  data.time<float>("first_iteration", [&](float* out) { first_iteration<<<grid_for(N, 4), 256>>>(a, out, 64); });
  data.time<float>("move_particles", [&](float* out) { move_particles<<<grid_for(N / 8, 128), 256>>>((const Particle*)a, (Particle*)out, 0.1f); });
  data.time<float>("complex_series", [&](float* out) { complex_series<<<grid_for(N, 1), 256>>>(a, out, 64); });
  data.time<float>("group_statistics", [&](float* out) { group_statistics<<<grid_for(N, 1), 256>>>(a, out, 32); });
  data.time<unsigned short>("half_vectors", [&](unsigned short* out) { half_vectors<<<grid_for(N / 4, 8), 256>>>((const float4*)a, (float4*)out, 0.75f, 32); });
  data.time<unsigned>("bit_fields", [&](unsigned* out) { bit_fields<<<grid_for(N, 2), 256>>>((const Record*)bits, out, 64); });
  data.time<float>("ring_buffer", [&](float* out) { ring_buffer<<<grid_for(N, 4), 256>>>(a, out, 64); });
  data.time<int>("probe_table", [&](int* out) { probe_table<<<grid_for(N, 8), 256>>>(bits, bits + N, out, 4099); });
}
