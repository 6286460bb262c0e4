// Few threads walk long columns. Needs: addresses that let many loads be in flight at once.
#include "../bench.h"

__global__ void weigh(const float* __restrict__ weights, const float* __restrict__ table, float* __restrict__ out, int rows, int columns) {
  int c = blockIdx.x * blockDim.x + threadIdx.x;
  if (c >= columns) return;
  float sum = 0;
  for (int r = 0; r < rows; r++) sum += weights[r] * table[r * columns + c];
  out[c] = sum;
}

int main(int argc, char** argv) {
  Bench bench("long_columns", argc, argv);
  const int rows = bench.size(16384, 37), columns = bench.size(2048, 70);
  auto small = [] { return float(random_bits() % 4); };
  Buffer<float> weights(rows, small), table(size_t(rows) * columns, small), out(columns);
  bench.run(out, [&] { weigh<<<(columns + 255) / 256, 256>>>(weights.device, table.device, out.device, rows, columns); }, [&] {
    bench.sample(columns, 100, [&](size_t c) {
      double sum = 0;
      for (int r = 0; r < rows; r++) sum += weights[r] * table[r * columns + c];
      expect_equal(c, out[c], sum);
    });
  });
}
