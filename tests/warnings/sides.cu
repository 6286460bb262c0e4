#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

int on_host(int);
__host__ __device__ int both(int x) { return on_host(x); }     // cross-execution-space-call
#pragma nv_exec_check_disable
__host__ __device__ int excused(int x) { return on_host(x); }
inline __host__ __device__ int unused(int x) { return on_host(x); }
inline __host__ __device__ int used(int x) { return on_host(x); }        // cross-execution-space-call
struct Both {
  __host__ __device__ int get(int x) { return on_host(x); }              // cross-execution-space-call
  __host__ __device__ int spare(int x) { return on_host(x); }
};
int calls_them() { return used(1) + Both().get(2); }

struct Settings { int count; };
__device__ int limit, table[4];
__constant__ Settings settings;
__managed__ int managed;
__device__ const int fixed = 3;
void takes_reference(int&);

int variables(int n) {
  limit = 4;                                                    // device-variable-on-host
  table[n]++;                                                   // device-variable-on-host
  printf("%d", settings.count);                                 // device-variable-on-host
  if (limit) n = 1;                                             // device-variable-on-host
  int copy = limit;                                             // device-variable-on-host
  cudaMemcpyToSymbol(limit, &copy, sizeof limit);
  takes_reference(limit);
  managed = fixed;
  { int limit = 1; limit += n; return limit; }
}

int returns() { return limit; }                                 // device-variable-on-host
int& refers() { return limit; }

__global__ void kernel(int* p) { *p = 1; }
__global__ void takes_vector(std::vector<int>) {}               // host-memory-in-kernel

__global__ void refers_to_vector(const std::vector<char>&) {}   // host-memory-in-kernel

void launches(int* parameter, std::vector<int>& given, std::array<int, 4>& anywhere) {
  std::array<int, 4> fixed_size;
  int scalar, array[4], *device;
  int* heap = (int*)malloc(16);
  int* replaced = new int[4];
  std::vector<int> vector(4);
  cudaMalloc(&device, 16);
  replaced = device;
  kernel<<<1, 1>>>(&scalar);                                    // host-memory-in-kernel
  kernel<<<1, 1>>>(array);                                      // host-memory-in-kernel
  kernel<<<1, 1>>>(heap);                                       // host-memory-in-kernel
  kernel<<<1, 1>>>(vector.data());                              // host-memory-in-kernel
  kernel<<<1, 1>>>(table);                                      // host-memory-in-kernel
  kernel<<<1, 1>>>(heap + 1);                                   // host-memory-in-kernel
  kernel<<<1, 1>>>(given.data());                               // host-memory-in-kernel
  kernel<<<1, 1>>>(fixed_size.data());                          // host-memory-in-kernel
  kernel<<<1, 1>>>(anywhere.data());
  kernel<<<1, 1>>>(&device[1]);
  kernel<<<1, 1>>>(replaced);
  kernel<<<1, 1>>>(parameter);
  kernel<<<1, 1>>>(&managed);
}

template <class F> __global__ void once(F f) { f(); }
struct Filler {
  int* cells;
  void implicit() { once<<<1, 1>>>([=] __device__ { *cells = 1; }); }       // ext-lambda-captures-this
  void named() { once<<<1, 1>>>([this] __device__ { *cells = 1; }); }       // ext-lambda-captures-this
  void copied() { once<<<1, 1>>>([*this] __device__ { *cells = 1; }); }
};

template <class T> __host__ __device__ T generic(T x) { return on_host(x); }   // cross-execution-space-call
int instantiates() { return generic(1); }

__shared__ int tile;
void addresses(int* host) {
  takes_reference(*&tile);                                      // device-variable-on-host
  cudaMemcpy(host, table, 16, cudaMemcpyDeviceToHost);          // device-variable-on-host
}

__host__ __device__ int reads_on_both() { return limit; }       // device-variable-on-host
__shared__ int row[4];
int* shared_address() { return row; }                           // device-variable-on-host

__device__ int* pointer;
int copied_at_start = limit;                                    // device-variable-on-host
size_t returns_alias() { return limit; }                        // device-variable-on-host
auto returns_deduced() { return limit; }                        // device-variable-on-host
typedef int& Reference;
Reference returns_reference() { return limit; }
void objects(Settings own) {
  settings = own;                                               // device-variable-on-host
  Settings copy = settings;                                     // device-variable-on-host
  pointer[0] = copy.count;                                      // device-variable-on-host
  int direct(limit);                                            // device-variable-on-host
  int element = table[1];                                       // device-variable-on-host
  int listed[] = {limit, direct, element};                      // device-variable-on-host
  for (; limit;) takes_reference(*listed);                      // device-variable-on-host
  Settings& bound = settings;
  takes_reference(bound.count);
}
