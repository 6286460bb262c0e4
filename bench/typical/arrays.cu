// Loops over dense and sparse arrays.
#include "typical.h"

__global__ void jacobi(const float* in, float* out, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  out[y * width + x] = 0.25f * (in[y * width + x - 1] + in[y * width + x + 1] + in[(y - 1) * width + x] + in[(y + 1) * width + x]);
}

__global__ void convolve(const float* in, const float* filter, float* out, int width, int height, int radius) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++) {
      const int column = min(max(x + dx, 0), width - 1), row = min(max(y + dy, 0), height - 1);
      sum += in[row * width + column] * filter[(dy + radius) * (2 * radius + 1) + dx + radius];
    }
  out[y * width + x] = sum;
}

__global__ void convolve_channels(const float* __restrict__ in, const float* __restrict__ filter, float* __restrict__ out,
                                  int channels, int height, int width, int size) {
  const int i = thread_index(), x = i % width, y = i / width % height, plane = i / (width * height);
  float sum = 0;
  for (int c = 0; c < channels; c++)
    for (int r = 0; r < size; r++)
      for (int s = 0; s < size; s++) {
        const int row = y + r - size / 2, column = x + s - size / 2;
        if (row >= 0 && row < height && column >= 0 && column < width)
          sum += in[(c * height + row) * width + column] * filter[((plane * channels + c) * size + r) * size + s];
      }
  out[i] = sum;
}

template <class Index> __global__ void matmul(const float* a, const float* b, float* c, Index n) {
  const Index row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (Index k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void matmul_tiled(const float* a, const float* b, float* c, int n) {
  __shared__ float left[16][16], right[16][16];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int tile = 0; tile < (n + 15) / 16; tile++) {
    left[y][x] = row < n && tile * 16 + x < n ? a[row * n + tile * 16 + x] : 0;
    right[y][x] = column < n && tile * 16 + y < n ? b[(tile * 16 + y) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

__global__ void transpose(const float* in, float* out, int n) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];
}

__global__ void triad(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ out, size_t n) {
  for (size_t i = blockIdx.x * size_t(blockDim.x) + threadIdx.x; i < n; i += size_t(gridDim.x) * blockDim.x) out[i] = a[i] + 3 * b[i];
}

__global__ void sparse_rows(const unsigned* starts, const unsigned* columns, const float* values, const float* x, float* y) {
  const int row = thread_index(), begin = row * 16, end = begin + 8 + starts[row] % 8;
  float sum = 0;
  for (int j = begin; j < end; j++) sum += values[j] * x[columns[j] % 4096];
  y[row] = sum;
}

__global__ void sparse_ell(const unsigned* __restrict__ columns, const float* __restrict__ values, const float* __restrict__ x,
                           float* __restrict__ y, int rows, int width) {
  const int row = thread_index();
  for (int j = 0; j < width; j++) {
    const int column = columns[j * rows + row] % 1100 - 76;
    if (column >= 0) y[row] += values[j * rows + row] * x[column];
  }
}

struct Matrix {
  float* __restrict__ data;
  int rows, columns;
  __device__ float& operator()(int row, int column) const { return data[row * columns + column]; }
};

__global__ void column_sums(Matrix in, Matrix weights, Matrix out) {
  const int column = thread_index();
  out(0, column) = 0;
  for (int row = 0; row < in.rows; row++) out(0, column) += in(row, column) * weights(0, row);
}

struct Fields {
  const float *u, *v;
  float* next;
  int n, steps;
};

__global__ void local_restrict(Fields fields) {
  const float* __restrict__ u = fields.u;
  const float* __restrict__ v = fields.v;
  float* __restrict__ next = fields.next;
  const int i = thread_index();
  for (int step = 0; step < fields.steps; step++) next[step * fields.n + i] = u[i] * v[step] + u[i + 1] * v[step + 1];
}

__global__ void tridiagonal(const float* lower, const float* right, float* x, int n, int systems) {
  float scratch[64];
  const int system = thread_index();
  scratch[0] = 0.25f, x[system] = right[system] / 4;
  for (int i = 1; i < n; i++) {
    const float pivot = 1 / (4 - lower[i * systems + system] * scratch[i - 1]);
    scratch[i] = pivot;
    x[i * systems + system] = (right[i * systems + system] - lower[i * systems + system] * x[(i - 1) * systems + system]) * pivot;
  }
  for (int i = n - 2; i >= 0; i--) x[i * systems + system] -= scratch[i] * x[(i + 1) * systems + system];
}

__global__ void max_pool(const float* in, float* out, long height, long width, long size) {
  const long i = thread_index(), x = i % (width / 2), y = i / (width / 2) % (height / 2), plane = i / (width / 2) / (height / 2);
  float best = -INFINITY;
  for (long row = 2 * y; row < min(2 * y + size, height); row++)
    for (long column = 2 * x; column < min(2 * x + size, width); column++) {
      const float value = in[(plane * height + row) * width + column];
      if (value > best || isnan(value)) best = value;
    }
  out[i] = best;
}

__global__ void nearest_centre(const float* points, const float* centres, int* out, int n, int dimensions, int count) {
  const int i = thread_index();
  float least = INFINITY;
  int best = -1;
  for (int c = 0; c < count; c++) {
    float distance = 0;
    for (int d = 0; d < dimensions; d++) {
      const float difference = points[d * n + i] - centres[c * dimensions + d];
      distance += difference * difference;
    }
    if (distance < least) least = distance, best = c;
  }
  out[i] = best;
}

int main() {
  Data data;
  float *a = data.a.device, *b = data.b.device;
  const unsigned* bits = data.bits.device;
  const dim3 block(32, 8);
  data.time<float>("jacobi", [&](float* out) { jacobi<<<dim3(32, 128, 64), block>>>(a, out, 1024, 1024); });
  data.time<float>("convolve", [&](float* out) { convolve<<<dim3(32, 128, 4), block>>>(a, b, out, 1024, 1024, 4); });
  data.time<float>("convolve_channels", [&](float* out) { convolve_channels<<<grid_for(N, 1), 256>>>(a, b, out, 16, 128, 128, 3); });
  data.time<float>("matmul_int", [&](float* out) { matmul<int><<<dim3(32, 128), block>>>(a, b, out, 1024); });
  data.time<float>("matmul_unsigned", [&](float* out) { matmul<unsigned><<<dim3(32, 128), block>>>(a, b, out, 1024); });
  data.time<float>("matmul_size_t", [&](float* out) { matmul<size_t><<<dim3(32, 128), block>>>(a, b, out, 1024); });
  data.time<float>("matmul_tiled", [&](float* out) { matmul_tiled<<<dim3(64, 64), dim3(16, 16)>>>(a, b, out, 1024); });
  data.time<float>("transpose", [&](float* out) { transpose<<<dim3(32, 32, 64), block>>>(a, out, 1024); });
  data.time<float>("triad", [&](float* out) { triad<<<grid_for(N / 16, 64), 256>>>(a, b, out, N); });
  data.time<float>("sparse_rows", [&](float* out) { sparse_rows<<<grid_for(N / 16, 32), 256>>>(bits, bits, a, b, out); });
  data.time<float>("sparse_ell", [&](float* out) { sparse_ell<<<grid_for(N / 4, 1), 256>>>(bits, a, b, out, N / 4, 16); });
  data.time<float>("column_sums", [&](float* out) { column_sums<<<grid_for(N / 32, 1), 256>>>({a, 128, N / 32}, {b, 1, 128}, {out, 1, N / 32}); });
  data.time<float>("local_restrict", [&](float* out) { local_restrict<<<grid_for(N / 32, 32), 256>>>({a, b, out, N / 32, 32}); });
  data.time<float>("tridiagonal", [&](float* out) { tridiagonal<<<grid_for(N / 16, 1), 256>>>(a, b, out, 60, N / 16); });
  data.time<float>("max_pool", [&](float* out) { max_pool<<<grid_for(N / 4, 64), 256>>>(a, out, 128, 128, 3); });
  data.time<int>("nearest_centre", [&](int* out) { nearest_centre<<<grid_for(N / 8, 8), 256>>>(a, b, out, N / 8, 12, 32); });
}
