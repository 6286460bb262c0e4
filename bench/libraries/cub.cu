// CUB's device-wide algorithms on 2^25 items.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "../bench.h"

constexpr int ITEMS = 1 << 25;

// `algorithm` takes temporary storage and its size, as CUB's functions do.
template <class T, class Algorithm> void time(const char* name, Buffer<T>& out, Algorithm algorithm) {
  size_t size = 0;
  CHECK_CUDA(algorithm(nullptr, size));
  Buffer<char> temporary(size);
  time_with_checksum<T>(name, out, [&] { CHECK_CUDA(algorithm(temporary.device, size)); });
}

int main() {
  Buffer<float> floats(ITEMS, [] { return uniform(-1, 2); }), sorted(ITEMS), sum(1);
  Buffer<unsigned> keys(ITEMS, random_bits), out(ITEMS);
  time("cub_reduce", sum, [&](void* storage, size_t& size) { return cub::DeviceReduce::Sum(storage, size, floats.device, sum.device, ITEMS); });
  time("cub_scan", out, [&](void* storage, size_t& size) { return cub::DeviceScan::ExclusiveSum(storage, size, keys.device, out.device, ITEMS); });
  time("cub_sort_floats", sorted, [&](void* storage, size_t& size) { return cub::DeviceRadixSort::SortKeys(storage, size, floats.device, sorted.device, ITEMS); });
  time("cub_sort_integers", out, [&](void* storage, size_t& size) { return cub::DeviceRadixSort::SortKeys(storage, size, keys.device, out.device, ITEMS); });
  time("cub_sort_pairs", sorted, [&](void* storage, size_t& size) {
    return cub::DeviceRadixSort::SortPairs(storage, size, keys.device, out.device, floats.device, sorted.device, ITEMS);
  });
}
