// Splits a flat index and joins it again. Needs: one division for a quotient and a remainder, however they are spelt.
#include "../bench.h"

__global__ void pad(int batches, int rows, int columns, const int* in, const int* lengths, int filler, int* out) {
  for (int flat = blockIdx.x * blockDim.x + threadIdx.x; flat < batches * rows * columns; flat += gridDim.x * blockDim.x) {
    int column = flat % columns;
    int row = (flat - column) / columns % rows;
    int batch = (flat - row * columns - column) / (rows * columns);
    int at = rows * columns * batch + columns * row + column;
    out[at] = column >= lengths[row] ? filler : in[at];
  }
}

int main(int argc, char** argv) {
  Bench bench("split_index", argc, argv);
  const int batches = bench.size(64, 3), rows = bench.size(500, 5), columns = bench.size(1000, 11), n = batches * rows * columns;
  Buffer<int> in(n, [] { return int(random_bits() >> 1); }), lengths(rows, [&] { return int(random_bits() % columns / 8); }), out(n);
  bench.run(out, [&] { pad<<<(n + 255) / 256, 256>>>(batches, rows, columns, in.device, lengths.device, -7, out.device); }, [&] {
    bench.sample(n, 5000, [&](size_t i) { expect_equal(i, out[i], int(i % columns) >= lengths[i / columns % rows] ? -7 : in[i]); });
  });
}
