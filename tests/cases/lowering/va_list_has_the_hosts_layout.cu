// flags:
// expect: run
// A class that holds a va_list is the same on both sides, and device code can pass, copy and keep one.
#include <cstdarg>
#include <cstddef>
#include <cstdio>

struct Reader {
  char tag;
  va_list list;
  int total;
};

__device__ __noinline__ int add(int count, va_list list) {
  int sum = 0;
  while (count--) sum += va_arg(list, int);
  return sum;
}

__device__ void read(Reader* reader, int count, ...) {
  va_list again;
  va_start(reader->list, count);
  va_copy(again, reader->list);
  int first = va_arg(reader->list, int);
  reader->total = 100 * first + add(count, again);
  va_end(again);
  va_end(reader->list);
}

template <class T> __global__ void measure(size_t* size) { *size = sizeof(T); }
__global__ void run(Reader* reader) { read(reader, 3, 1, 2, 4); }

int main() {
  Reader* reader;
  size_t* size;
  cudaMallocManaged(&reader, sizeof *reader);
  cudaMallocManaged(&size, sizeof *size);
  run<<<1, 1>>>(reader);
  measure<va_list><<<1, 1>>>(size);
  cudaDeviceSynchronize();
  puts(reader->total == 107 && *size == sizeof(va_list) ? "ok" : "wrong");
}
