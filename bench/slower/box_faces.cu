// Sets the faces of a box. Needs: one store for branches that end alike, so that the inside leaves at once.
#include "../bench.h"

constexpr unsigned SIDE = 384;

__global__ void set_faces(double box[][SIDE][SIDE], double level) {
  unsigned z = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, x = blockIdx.z * blockDim.z + threadIdx.z;
  if (x >= SIDE || y >= SIDE || z >= SIDE) return;
  if (x == 0) box[x][y][z] = -level;
  else if (x == SIDE - 1) box[x][y][z] = -level;
  else if (y == 0) box[x][y][z] = -level;
  else if (y == SIDE - 1) box[x][y][z] = -level;
  else if (z == 0) box[x][y][z] = -level;
  else if (z == SIDE - 1) box[x][y][z] = -level;
}

int main(int argc, char** argv) {
  Bench bench("box_faces", argc, argv);
  const unsigned depth = bench.size(SIDE, 4);
  Buffer<double> box(size_t(depth) * SIDE * SIDE, [] { return 1.0; });
  auto launch = [&] { set_faces<<<dim3(SIDE / 8, SIDE / 8, depth / 4), dim3(8, 8, 4)>>>(reinterpret_cast<double(*)[SIDE][SIDE]>(box.device), 2.5); };
  auto edge = [](size_t i) { return i == 0 || i == SIDE - 1; };
  bench.run(box, launch, [&] {
    bench.sample(box.count, 100000, [&](size_t i) { expect_equal(i, box[i], edge(i % SIDE) || edge(i / SIDE % SIDE) || edge(i / SIDE / SIDE) ? -2.5 : 1); });
  });
}
