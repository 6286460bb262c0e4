// Runs the case's `test` on the host and then on the device. It returns the line that fails, or 0.
#include <cstdio>
#define CHECK(call) do { if (cudaError_t e_ = (call)) return printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)), 1; } while (0)
#define EXPECT(...) do { if (!(__VA_ARGS__)) return __LINE__; } while (0)
#define HD __host__ __device__

HD int test(int x);

__global__ void kernel(int x, int* failed_line) { *failed_line = test(x); }

int main(int argc, char**) {
  int line = test(argc + 6), *result;
  if (line) return printf("line %d fails on the host\n", line), 1;
  CHECK(cudaMalloc(&result, sizeof line));
  kernel<<<1, 1>>>(argc + 6, result);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(&line, result, sizeof line, cudaMemcpyDeviceToHost));
  if (line) return printf("line %d fails on the device\n", line), 1;
  puts("ok");
}
