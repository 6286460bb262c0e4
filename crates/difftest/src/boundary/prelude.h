// What the programs on the boundary use. Each prints its seed and every value that it has seen.
#pragma once
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <initializer_list>
#include <new>
#include <type_traits>

#ifdef __CUDACC__
#include <nv/target>
#define DEVICE __device__
#define BOTH __host__ __device__
#else
#define DEVICE
#define BOTH
#endif

#ifdef __CUDA_ARCH__
#define SIDE(host, device) device
#else
#define SIDE(host, device) host
#endif

// nvcc has no overloads that differ only in their side, its host stub of a device function can replace the function that
// a plain C++ file calls, and it cannot launch a lambda that captures an init-capture. So it gets code that means the same.
#if defined(__WARPCC__) || defined(__CUDA__)
#define OVERLOADS_BY_SIDE 1
#define DEVICE_OR_PLAIN DEVICE
#define INIT_CAPTURE(name, initializer) [&, name initializer]
#define UNLESS_CAPTURED(value)
#else
#define DEVICE_OR_PLAIN BOTH
#define INIT_CAPTURE(name, initializer) [&](int name)
#define UNLESS_CAPTURED(value) value
#endif

#define CHECK(call) do { if (call) printf("failed"); } while (0)
#define ONCE(name, ...) for (int name = __VA_ARGS__, once = 0; !once; ++once)
#define DECLARE(type, name, ...) type name(__VA_ARGS__)
#define JOIN(left, right) left##right
#define KERNEL(name) __global__ void name
#define LAMBDA [=] __device__
#define RUN(...) on_device(__VA_ARGS__)
#define LAUNCH(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

typedef unsigned Word;
enum Mode : int {};
struct Pair { int first, second; };
struct Fields { int a = 1, b = 2, n = 3, count = 4, level = 5, size = 6; };
struct Unique { int value; explicit Unique(int x) : value(x) {} Unique(const Unique&) = delete; };
struct Callable { int value; BOTH int operator()(int x) const { return value + x; } };
struct Copied { int value; BOTH Copied(int x) : value(x) {} BOTH Copied(const Copied& other) : value(other.value) {} };
template <int N> struct Tag { static constexpr int value = N; BOTH static int get() { return N + 1; } };
template <class T> struct Wrapped { T value; };
BOTH inline int opaque(int x) { return x; }
BOTH inline int mix(int sum, int x) { return (sum * 3 + x) % 1009; }

struct Registrar {
  enum Kind { define = 3 };
  static constexpr int weight = 5;
  Registrar(int& total, int by) { total += by; }
  Registrar(int by, int* total) { *total += by; }
  int done() const { return 1; }
};

inline char seen[1 << 16];
inline size_t seen_length;
inline void see(int value) {
  if (seen_length < sizeof seen - 16) seen_length += sprintf(seen + seen_length, " %d", value);
}

#ifdef __CUDACC__
// Both sides can reach these. An object of a class goes after the cell.
inline int* cell;
template <class T> T& shared_object() { return *new (cell + 16) T(); }
inline int fetch() {
  cudaDeviceSynchronize();
  if (cudaError_t error = cudaGetLastError()) fputs(cudaGetErrorName(error), stderr), exit(1);
  return *cell;
}

template <class F> __global__ void call(F f, int* out) { *out = f(7); }
template <class F> int on_device(F f) { return call<<<1, 1>>>(f, cell), fetch(); }
template <class F> int on_both(F f) { return mix(on_device(f), f(8)); }
template <class F> int wrapped(F f) { return on_device([=] __device__(int x) -> int { return f(x + 1); }); }

inline void report(unsigned long long seed, void run()) {
  if (!cell) cudaMallocManaged(&cell, 4096);
  seen_length = 0, seen[0] = 0;
  run();
  printf("%llu%s\n", seed, seen);
}
#endif
