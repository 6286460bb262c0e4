// One small kernel among the host's usual standard headers.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <vector>

__global__ void histogram(const int* values, int n, int* bins) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[values[i]], 1);
}

std::shared_ptr<int> to_device(const std::vector<int>& values) {
  int* copy = nullptr;
  cudaMalloc(&copy, values.size() * sizeof(int));
  cudaMemcpy(copy, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);
  return {copy, cudaFree};
}

int main() {
  std::mt19937 engine;
  std::vector<int> values(10000), bins(16);
  std::generate(values.begin(), values.end(), [&] { return int(engine() % bins.size()); });
  auto device_values = to_device(values), device_bins = to_device(bins);
  auto start = std::chrono::steady_clock::now();
  histogram<<<8, 128>>>(device_values.get(), int(values.size()), device_bins.get());
  cudaMemcpy(bins.data(), device_bins.get(), bins.size() * sizeof(int), cudaMemcpyDeviceToHost);
  std::map<std::string, double> results{
      {"seconds", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()},
      {"total", std::accumulate(bins.begin(), bins.end(), 0)}};
  for (const auto& [name, value] : results) std::cout << name << ' ' << value << '\n';
}
