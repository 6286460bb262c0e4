// Times three of the benchmark's kernels on the CPU run, beside the same loops as host code, and measures memory.
// Both sides use all cores, and are timed by the CPU time of the whole process.
//
//   warpcc run --cpu --no-checks bench/cpu/cpu_run.cu -O2
//   warpcc run --cpu bench/cpu/cpu_run.cu -O2
#include <sys/resource.h>
#include <time.h>

#include <thread>
#include <vector>

#include "../bench.h"

// Turns each program's `int main` into an unused function that need return nothing.
#define JOINED(a, b) a##b
#define NUMBERED(name, number) JOINED(name, number)
#define main unused(); inline void NUMBERED(unused, __COUNTER__)
#include "../mandelbrot.cu"
#include "../sgemm.cu"
#include "../stencil3d.cu"
#undef main

static int scale = 1;

// The least of three runs.
template <class Run> static double cpu_seconds(Run run) {
  double least = 1e9;
  for (int i = 0; i < 3; i++) {
    const clock_t start = clock();
    run();
    CHECK_CUDA(cudaDeviceSynchronize());
    least = fmin(least, double(clock() - start) / CLOCKS_PER_SEC);
  }
  return least;
}

template <class Row> static void on_all_cores(int rows, Row row) {
  const int cores = std::thread::hardware_concurrency();
  std::vector<std::thread> threads;
  for (int first = 0; first < cores; first++)
    threads.emplace_back([=] { for (int i = first; i < rows; i += cores) row(i); });
  for (std::thread& thread : threads) thread.join();
}

// Fails unless nearly all of the kernel's results are near the host's.
template <class T, class Launch, class Row> static void compare(const char* name, Buffer<T>& out, Launch launch, int rows, Row row) {
  std::vector<T> wanted(out.count);
  const double host = cpu_seconds([&] { on_all_cores(rows, [&](int i) { row(i, wanted.data()); }); });
  const double kernel = cpu_seconds(launch);
  out.download();
  size_t different = 0;
  for (size_t i = 0; i < out.count; i++) different += !is_near(out[i], wanted[i], 1e-3);
  if (different * 50 > out.count) FAIL("%s: %zu results differ", name, different);
  if (scale == 1) printf("%-10s  host %6.3f s  kernel %6.3f s  ratio %5.1f\n", name, host, kernel, kernel / host);
}

static float noise() { return uniform(-1, 1); }

static void time_sgemm() {
  const int n = 1024 / scale, depth = 1024 / scale;
  Buffer<float> a(n * depth, noise), b(depth * n, noise), c(n * n);
  auto launch = [&] { sgemm<<<dim3(n / TILE, n / TILE), 256>>>(n, depth, 0.5f, a.device, b.device, c.device); };
  // The kernel's patches, which are faster on the host too than the plain triple loop.
  compare("sgemm", c, launch, n / PATCH, [&](int band, float* out) {
    for (int left = 0; left < n; left += PATCH) {
      float sum[PATCH][PATCH] = {};
      for (int k = 0; k < depth; k++)
        for (int i = 0; i < PATCH; i++)
          for (int j = 0; j < PATCH; j++) sum[i][j] += a[(band * PATCH + i) * depth + k] * b[k * n + left + j];
      for (int i = 0; i < PATCH; i++)
        for (int j = 0; j < PATCH; j++) out[(band * PATCH + i) * n + left + j] = 0.5f * sum[i][j];
    }
  });
}

static void time_mandelbrot() {
  const int side = 1024 / scale, limit = 768;
  const View view = {-2, -1.25f, 2.5f / side};
  Buffer<int> times(side * side);
  auto launch = [&] { mandelbrot<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(side, view, limit, times.device); };
  compare("mandelbrot", times, launch, side, [&](int row, int* out) {
    for (int column = 0; column < side; column++) out[row * side + column] = escape_time(view, column, row, limit);
  });
}

static void time_stencil() {
  const int n = 256 / scale, side = n + 2 * RADIUS;
  const float w[RADIUS + 1] = {-3 * 205.0f / 72, 8.0f / 5, -1.0f / 5, 8.0f / 315, -1.0f / 560};
  CHECK_CUDA(cudaMemcpyToSymbol(weights, w, sizeof w));
  Buffer<float> in(side * side * side, noise), result(n * n * n);
  auto launch = [&] { stencil3d<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(n, in.device, result.device); };
  compare("stencil3d", result, launch, n, [&](int z, float* out) {
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++) {
        const float* at = &in[((z + RADIUS) * side + y + RADIUS) * side + x + RADIUS];
        float sum = w[0] * at[0];
        for (int r = 1; r <= RADIUS; r++)
          sum += w[r] * (at[-r] + at[r] + at[-r * side] + at[r * side] + at[-r * side * side] + at[r * side * side]);
        out[(z * n + y) * n + x] = sum;
      }
  });
}

__global__ void ramp(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x; }

// A kernel's writes cost the most, since the checks then keep a shadow of every byte.
static void measure_memory() {
  const long megabytes = 512 / scale / scale, allowed = 3 * megabytes + 100;
  int* values;
  CHECK_CUDA(cudaMalloc(&values, megabytes << 20));
  ramp<<<megabytes << 10, 256>>>(values);
  CHECK_CUDA(cudaFree(values));
  rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  const long peak = usage.ru_maxrss >> 10;
  if (scale == 1) printf("memory      allocated %ld MB  peak %ld MB\n", megabytes, peak);
  if (peak > allowed) FAIL("the peak is %ld MB, over %ld MB", peak, allowed);
}

int main(int argc, char** argv) {
  scale = Bench("cpu_run", argc, argv).size(1, 8);
  measure_memory();
  time_sgemm();
  time_mandelbrot();
  time_stencil();
  if (scale != 1) puts("ok");
}
