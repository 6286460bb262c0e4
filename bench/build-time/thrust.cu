// Sorts, scans and reduces with Thrust: over a million tokens of headers for a few dozen kernels.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <cstdio>

int main() {
  thrust::device_vector<int> values(1000);
  thrust::sequence(values.begin(), values.end(), 1000, -1);
  thrust::sort(values.begin(), values.end());
  thrust::inclusive_scan(values.begin(), values.end(), values.begin());
  printf("%d\n", thrust::reduce(values.begin(), values.end()));
}
