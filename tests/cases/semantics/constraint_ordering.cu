// about: subsumption tells template parameters apart, and concepts go by what they are and not by their last name.
// flags: -std=c++20
// expect: run
#include <cstdio>

namespace small { template <class T> concept all = sizeof(T) <= 4; }
namespace large { template <class T> concept all = sizeof(T) > 4; }

template <small::all T, small::all U> __device__ int both(T, U);
template <small::all T, class U> __device__ int both(T, U) { return 1; }
template <small::all T, small::all U> __device__ int both(T, U) { return 2; }

template <class T, class U> struct Pair;
template <small::all T, class U> struct Pair<T, U> { static constexpr int value = 1; };
template <small::all T, small::all U> struct Pair<T, U> { static constexpr int value = 2; };

template <small::all T> __device__ int size(T);
template <large::all T> __device__ int size(T);
template <large::all T> __device__ int size(T) { return 8; }
template <small::all T> __device__ int size(T) { return 4; }

template <class T, int N> concept sized = sizeof(T) == N;
template <sized<2> T> __device__ int bytes(T);
template <sized<1> T> __device__ int bytes(T);
template <sized<1> T> __device__ int bytes(T) { return 1; }
template <sized<2> T> __device__ int bytes(T) { return 2; }

__device__ int brief(small::all auto);
template <large::all T> __device__ int brief(T);
__device__ int brief(large::all auto) { return 8; }
__device__ int brief(small::all auto) { return 4; }

__managed__ bool right;
__global__ void kernel() {
  right = both(1, 1) == 2 && both(1, 1.0) == 1 && Pair<int, int>::value == 2 && Pair<int, long>::value == 1 &&
          size(1) == 4 && size(1.0) == 8 && bytes('a') == 1 && bytes(short(1)) == 2 && brief(1) == 4 && brief(1.0) == 8;
}

int main() {
  kernel<<<1, 1>>>();
  puts(cudaDeviceSynchronize() == cudaSuccess && right ? "ok" : "failed");
}
