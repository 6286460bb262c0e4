// The test's host compiler reads each MISREAD_… as 1, one at a time, so that it disagrees with warpcc about a class.
enum { MISREAD_WIDTH, MISREAD_GAP = 0, MISREAD_TEMPLATE = 0, MISREAD_LOCAL = 0, MISREAD_POINTER = 0 };
template <int N> struct Pick { typedef int type; };
template <> struct Pick<1> { typedef float type; };

struct Bits { unsigned low : 3 + (MISREAD_WIDTH), : 1 + (MISREAD_GAP), high : 2; };
union Gaps { struct { unsigned low : 14, : 2; unsigned high : 3, : 5; }; int whole; };
template <class T> struct Stored { Pick<(MISREAD_TEMPLATE)>::type value; };
template <class T> __device__ Stored<T> stored;
template <class T> struct Pointed { Pick<(MISREAD_POINTER)>::type value; };
template <class T> struct Holder { T value; };

__global__ void kernel(Bits bits, Pointed<int>* pointed, Holder<void>*, Gaps) { pointed->value = bits.high + stored<int>.value; }
template <class F> __global__ void call(F f) { f(); }

int main() {
  struct Local { Pick<(MISREAD_LOCAL)>::type value; } local = {};
  call<<<1, 1>>>([=] __device__ { stored<int>.value = local.value; });
  Pointed<int> pointed = {};
  cudaMemcpyToSymbol(stored<int>, &pointed, sizeof pointed);
}
