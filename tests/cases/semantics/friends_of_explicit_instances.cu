// about: an explicit instantiation, which ignores access, defines the friends of its class.
// expect: run
#include <cstdio>

class Safe { int secret = 4; };
struct Key { typedef int Safe::*type; friend __host__ __device__ type member(Key); };
template <class Tag, typename Tag::type Member> struct Opener {
  friend __host__ __device__ typename Tag::type member(Tag) { return Member; }
};
template struct Opener<Key, &Safe::secret>;

template <int N> struct Declares { template <class T> friend __device__ int number(Declares, T); };
template <int N> struct Defines { template <class T> friend __device__ int number(Declares<N>, T) { return N; } };
template class Defines<30>;

__managed__ int result;
__global__ void kernel() { result = Safe().*member(Key()) + number(Declares<30>(), true); }

int main() {
  kernel<<<1, 1>>>();
  cudaDeviceSynchronize();
  result == 34 ? puts("ok") : printf("%d\n", result);
}
