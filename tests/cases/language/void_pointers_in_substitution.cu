// about: arithmetic on a pointer to void fails substitution, as it does for the host compiler.
// flags: -std=c++17
// expect: compiles
template <class T> __device__ auto steps(T pointer) -> decltype(pointer + 1, char());
__device__ long steps(...);

__global__ void kernel(void* bytes, int* numbers) {
  static_assert(sizeof steps(bytes) == sizeof(long) && sizeof steps(numbers) == 1);
}
