// Prints a checksum of each kernel's result. With any argument, it uses sizes for a GPU and prints the least of 20 times too.
#include "split.h"
#include <cstdio>
#include <vector>

int main(int argc, char**) {
  const bool is_timed = argc > 1;
  const int side = is_timed ? 2048 : 16, count = side * side, steps = is_timed ? 16 : 1;
  float *image, *out;
  cudaMalloc(&image, count * sizeof(float));
  cudaMalloc(&out, count * sizeof(float));
  place_spheres();
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  auto measure = [&](const char* name, float* result, auto launch) {
    float least = 1e9;
    for (int round = 0; round < (is_timed ? 20 : 1); round++) {
      cudaEventRecord(start);
      launch();
      cudaEventRecord(stop);
      cudaEventSynchronize(stop);
      float time;
      cudaEventElapsedTime(&time, start, stop);
      least = time < least ? time : least;
    }
    std::vector<float> values(count);
    cudaMemcpy(values.data(), result, count * sizeof(float), cudaMemcpyDeviceToHost);
    double sum = 0;
    for (float value : values) sum += value;
    is_timed ? printf("%s %.4g %.4f ms\n", name, sum / count, least) : printf("%s %.3g ", name, sum / count);
  };
  measure("trace", image, [&] { trace<<<count / BLOCK, BLOCK>>>(image, steps); });
  measure("attract", out, [&] { attract<<<count / BLOCK, BLOCK>>>(out, steps); });
  measure("blur", out, [&] { blur<<<count / BLOCK, BLOCK>>>(out, image, side); });
  return cudaDeviceSynchronize();
}
