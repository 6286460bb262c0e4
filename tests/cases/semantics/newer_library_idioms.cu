// about: what libstdc++ 14, libc++ 22 and libcu++ 3 need of the compiler.
// flags: -std=c++20
// expect: run
#include <cstdio>

template <class T, T... Values> struct Sequence { static constexpr T sum = (Values + ... + 0); };
#ifdef __CUDA_ARCH__
static_assert(__is_same(__type_pack_element<1, int, const char&, int>, const char&));
static_assert(__is_same(__type_pack_element<2, void, void, int[2]>, int[2]));
static_assert(__make_integer_seq<Sequence, long, 5>::sum == 10);
template <class... T> concept HasSecond = requires { typename __type_pack_element<1, T...>; };
static_assert(HasSecond<int, int> && !HasSecond<int>);
#endif

// The tagged constructor gives no guide for two numbers, and its constraint must not be asked.
struct Tag {};
template <class... T> struct Row {
  template <class... U> static consteval bool allows() {
    static_assert(sizeof...(U) > 0);
    return true;
  }
  constexpr Row(T...) {}
  template <class A, class... U> requires(allows<U...>()) Row(Tag, A, U...);
  static constexpr int size = sizeof...(T);
};
template <> struct Row<> {};

template <class T> struct Handle { T* __restrict__ const& get() const; };
static_assert(__is_same(decltype(Handle<int>().get()), int* __restrict__ const&));

// A conversion template is not asked for the operand types of the built-in operators.
struct Anything {
  template <class T, int = T::no_such_member> struct Trap {};
  template <class T> static constexpr bool refuse() { return Trap<T>(), true; }
  template <class T, bool = refuse<T>()> operator T() const;
};
template <class T> concept Negatable = requires(T operand) { -operand; };
static_assert(!Negatable<Anything>);

// Nor is one that gives a scalar asked for a class.
struct Testable {
  template <class T = int, bool = Anything::refuse<T>()> explicit operator bool() const;
};
struct End { constexpr explicit End(const Testable&) {} };
static_assert(sizeof(End{Testable()}) == 1);

__managed__ int size;
__global__ void kernel() { size = Row(1, 2.5).size; }

int main() {
  kernel<<<1, 1>>>();
  puts(cudaDeviceSynchronize() == cudaSuccess && size == 2 ? "ok" : "wrong");
}
