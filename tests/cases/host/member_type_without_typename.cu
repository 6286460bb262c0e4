// about: nvcc needs no `typename` for the type of a member that is defined outside its class template.
// flags: -std=c++17
// expect: run
#include <cstdio>

template <class T> struct Box {
  using Value = T;
  static Value fallback;
  __host__ __device__ constexpr Value get() const;
  __host__ __device__ Box(Value value);
  Value value;
};
template <class T> Box<T>::Value Box<T>::fallback = 2;
template <class T> __host__ __device__ constexpr Box<T>::Value Box<T>::get() const { return value; }
template <class T> __host__ __device__ Box<T>::Box(Value value) : value(value) {}

__managed__ int result;
__global__ void kernel(Box<int> box) { result = box.get(); }

int main() {
  kernel<<<1, 1>>>(Box<int>(Box<int>::fallback));
  cudaDeviceSynchronize();
  puts(result == 2 ? "ok" : "wrong");
}
