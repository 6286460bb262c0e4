// Threads that work together: reductions, scans, histograms, attention.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "typical.h"

__global__ void reduce_tree(const float* in, float* out) {
  extern __shared__ float partial[];
  const unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x * 2 + t;
  partial[t] = in[i] + in[i + blockDim.x];
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half >>= 1) {
    if (t < half) partial[t] += partial[t + half];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}

template <class Combine> __device__ float across_warp(float value, Combine combine) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2) value = combine(value, __shfl_xor_sync(~0u, value, distance));
  return value;
}

__device__ float warp_sum(float value) {
  return across_warp(value, [](float a, float b) { return a + b; });
}

__global__ void matrix_vector(const float* matrix, const float* x, float* y, int columns) {
  const int row = thread_index() / 32, lane = threadIdx.x % 32;
  float sum = 0;
  for (int j = lane; j < columns; j += 32) sum += matrix[row * columns + j] * x[j];
  sum = warp_sum(sum);
  if (lane == 0) y[row] = sum;
}

__global__ void scan_sweeps(const unsigned* in, unsigned* out, int n) {
  __shared__ unsigned tree[512];
  const int t = threadIdx.x, base = blockIdx.x * n;
  tree[2 * t] = in[base + 2 * t] & 255, tree[2 * t + 1] = in[base + 2 * t + 1] & 255;
  int stride = 1;
  for (int active = n >> 1; active > 0; active >>= 1, stride *= 2) {
    __syncthreads();
    if (t < active) tree[stride * (2 * t + 2) - 1] += tree[stride * (2 * t + 1) - 1];
  }
  if (t == 0) tree[n - 1] = 0;
  for (int active = 1; active < n; active *= 2) {
    stride >>= 1;
    __syncthreads();
    if (t < active) {
      const int left = stride * (2 * t + 1) - 1, right = stride * (2 * t + 2) - 1;
      const unsigned saved = tree[left];
      tree[left] = tree[right];
      tree[right] += saved;
    }
  }
  __syncthreads();
  out[base + 2 * t] = tree[2 * t], out[base + 2 * t + 1] = tree[2 * t + 1];
}

__global__ void histogram(const unsigned char* bytes, int n, unsigned* out) {
  __shared__ unsigned bins[256];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) bins[i] = 0;
  __syncthreads();
  for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[bytes[i]], 1);
  __syncthreads();
  for (int i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(&out[i], bins[i]);
}

__global__ void attention(const float* __restrict__ q, const float* __restrict__ kv, float* __restrict__ out, int length) {
  constexpr int D = 32, TILE = 32;
  __shared__ float keys[TILE][D], values[TILE][D];
  const int row = thread_index();
  float query[D], result[D] = {}, greatest = -INFINITY, total = 0;
  for (int d = 0; d < D; d++) query[d] = q[row * D + d];
  for (int start = 0; start < length; start += TILE) {
    for (int i = threadIdx.x; i < TILE * D; i += blockDim.x) {
      keys[i / D][i % D] = kv[start * D + i];
      values[i / D][i % D] = kv[(length + start) * D + i];
    }
    __syncthreads();
    for (int j = 0; j < TILE; j++) {
      float score = 0;
      for (int d = 0; d < D; d++) score += query[d] * keys[j][d];
      const float raised = fmaxf(greatest, score), decay = __expf(greatest - raised), weight = __expf(score - raised);
      for (int d = 0; d < D; d++) result[d] = result[d] * decay + weight * values[j][d];
      total = total * decay + weight, greatest = raised;
    }
    __syncthreads();
  }
  for (int d = 0; d < D; d++) out[row * D + d] = result[d] / total;
}

__global__ void n_body(const float4* bodies, float4* out, int n) {
  __shared__ float4 tile[256];
  const float4 own = bodies[thread_index()];
  float3 force = {};
  for (int start = 0; start < n; start += blockDim.x) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < blockDim.x; j++) {
      const float3 r = {tile[j].x - own.x, tile[j].y - own.y, tile[j].z - own.z};
      const float inverse = rsqrtf(r.x * r.x + r.y * r.y + r.z * r.z + 0.01f), pull = tile[j].w * inverse * inverse * inverse;
      force.x += r.x * pull, force.y += r.y * pull, force.z += r.z * pull;
    }
    __syncthreads();
  }
  out[thread_index()] = make_float4(force.x, force.y, force.z, 0);
}

__global__ void rms_norm(const float* in, const float* weight, __nv_bfloat16* out, int width) {
  const size_t row = thread_index() / 32;
  float squares = 0;
  for (int i = threadIdx.x % 32; i < width; i += 32) squares += in[row * width + i] * in[row * width + i];
  const float scale = rsqrtf(warp_sum(squares) / width + 1e-5f);
  for (int i = threadIdx.x % 32; i < width; i += 32) out[row * width + i] = __nv_bfloat16(in[row * width + i] * scale) * __nv_bfloat16(weight[i]);
}

struct Quantised {
  __half scale;
  unsigned char nibbles[16];
};

__global__ void dequantise_dot(const Quantised* __restrict__ weights, const float* __restrict__ x, float* __restrict__ y, int groups) {
  const int row = thread_index() / 32;
  float sum = 0;
  for (int g = threadIdx.x % 32; g < groups; g += 32) {
    const Quantised& group = weights[row * groups + g];
    float part = 0;
    for (int i = 0; i < 16; i++) part += ((group.nibbles[i] & 15) - 8) * x[i * groups + g] + ((group.nibbles[i] >> 4) - 8) * x[(i + 16) * groups + g];
    sum += part * __half2float(__ushort_as_half(__half_as_ushort(group.scale) & 0x3fff));
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) y[row] = sum;
}

__device__ __noinline__ float smooth(const float* row, int at, int reach) {
  float sum = 0;
  for (int i = 0; i < reach; i++) sum += row[at + i] * row[i];
  return sum;
}

__global__ void shared_through_call(const float* in, float* out, int reach) {
  __shared__ float row[512];
  row[threadIdx.x] = in[thread_index()], row[threadIdx.x + 256] = in[thread_index() + 256];
  __syncthreads();
  out[thread_index()] = smooth(row, threadIdx.x, reach) + smooth(row + 1, threadIdx.x, reach / 2);
}

__global__ void ping_pong(const float* in, float* out, int steps) {
  __shared__ float first[258], second[258];
  float *from = first, *to = second;
  const int t = threadIdx.x + 1;
  from[t] = in[thread_index()];
  if (t == 1) first[0] = first[257] = second[0] = second[257] = 0;
  for (int step = 0; step < steps; step++) {
    __syncthreads();
    to[t] = 0.5f * from[t] + 0.25f * (from[t - 1] + from[t + 1]);
    float* swapped = from;
    from = to, to = swapped;
  }
  out[thread_index()] = from[t];
}

__global__ void fourier(const float2* in, float2* out) {
  __shared__ float2 points[512];
  for (int i = threadIdx.x; i < 512; i += 256) points[__brev(i) >> 23] = in[blockIdx.x * 512 + i];
  for (int span = 1; span < 512; span *= 2) {
    __syncthreads();
    const int k = threadIdx.x % span, low = threadIdx.x / span * 2 * span + k;
    float sine, cosine;
    __sincosf(-3.14159265f * k / span, &sine, &cosine);
    const float2 a = points[low], b = points[low + span], turned = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
    points[low] = {a.x + turned.x, a.y + turned.y}, points[low + span] = {a.x - turned.x, a.y - turned.y};
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 512; i += 256) out[blockIdx.x * 512 + i] = points[i];
}

int main() {
  Data data;
  const float *a = data.a.device, *b = data.b.device;
  const unsigned* bits = data.bits.device;
  data.time<float>("reduce_tree", [&](float* out) { reduce_tree<<<grid_for(N / 2, 64), 256, 1024>>>(a, out); });
  data.time<float>("matrix_vector", [&](float* out) { matrix_vector<<<grid_for(32 * 1024, 128), 256>>>(a, b, out, 1000); });
  data.time<unsigned>("scan_sweeps", [&](unsigned* out) { scan_sweeps<<<grid_for(N / 2, 32), 256>>>(bits, out, 512); });
  data.time<unsigned>("histogram", [&](unsigned* out) { histogram<<<grid_for(N / 16, 32), 256>>>((const unsigned char*)bits, 4 * N, out); });
  data.time<float>("attention", [&](float* out) { attention<<<grid_for(N / 32, 4), 256>>>(a, b, out, 256); });
  data.time<float>("n_body", [&](float* out) { n_body<<<grid_for(N / 8, 1), 256>>>((const float4*)b, (float4*)out, 4096); });
  data.time<unsigned short>("rms_norm", [&](unsigned short* out) { rms_norm<<<grid_for(32 * 1024, 64), 256>>>(a, b, (__nv_bfloat16*)out, 1024); });
  data.time<float>("dequantise_dot", [&](float* out) { dequantise_dot<<<grid_for(32 * 2048, 32), 256>>>((const Quantised*)bits, a, out, 128); });
  data.time<float>("shared_through_call", [&](float* out) { shared_through_call<<<grid_for(N, 8), 256>>>(a, out, 64); });
  data.time<float>("ping_pong", [&](float* out) { ping_pong<<<grid_for(N, 4), 256>>>(a, out, 100); });
  data.time<float>("fourier", [&](float* out) { fourier<<<grid_for(N / 2, 32), 256>>>((const float2*)a, (float2*)out); });
}
