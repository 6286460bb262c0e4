// about: seldom-used C++ that g++ and clang both accept.
// flags: -std=c++20
// expect: run
#include <cstdarg>
#include <cstdio>
#include <type_traits>

template <class... T> struct Outer {
  template <T... values, class Last> struct Values { static constexpr int sum = (values + ... + sizeof(Last)); };
  template <template <T> class... Each, class Last> struct Templates { static constexpr int sum = (Each<1>::value + ...); };
};
template <int N> struct Twice { static constexpr int value = 2 * N; };
template <char N> struct Thrice { static constexpr int value = 3 * N; };
static_assert(Outer<int, char>::Values<1, 2, double>::sum == 11 && Outer<>::Values<short>::sum == 2);
static_assert(Outer<int, char>::Templates<Twice, Thrice, void>::sum == 5);

template <class T, class U> concept void_or_small = std::is_void_v<T> || sizeof(U) < 4;
template <class T> concept usable = void_or_small<T, T&>;
template <class T, class U> concept small_or_void = sizeof(U) < 4 || !std::is_void_v<T>;
template <class T> concept unusable = small_or_void<T, T&>;
static_assert(usable<void> && usable<char> && !usable<int> && !unusable<void>);

template <auto> struct Depth { static constexpr int value = 0; };
template <auto* p> struct Depth<p> { static constexpr int value = 1; };
template <auto** p> struct Depth<p> { static constexpr int value = 2; };
int number, *pointer;
static_assert(Depth<3>::value == 0 && Depth<&number>::value == 1 && Depth<&pointer>::value == 2);

template <int N = []() constexpr { return 7; }()> constexpr int by_lambda = N;
static_assert(by_lambda<> == 7);

template <class T> struct Explosive { typename T::missing member; };
template <class T> struct Harmless {};
template <class T, class Undeducible> __device__ int pick(const Explosive<T>&) { return 1; }
template <class T> __device__ int pick(const Harmless<T>&) { return 2; }

struct Anything {
  template <class T, int = sizeof(Explosive<T>)> __device__ operator T*();
  __device__ operator int() { return 0; }
};
template <class T> requires std::is_class_v<T> __device__ int constrained(void*, T) { return 1; }
template <class T> __device__ int constrained(int, T) { return 2; }

namespace library {
struct Token { friend __device__ int weight(Token); };
template <class T> __device__ int sized(Token) { return sizeof(T); }
__device__ int apply(int (*function)(int)) { return function(4); }
}
__device__ int library::weight(Token) { return 9; }
template __device__ int library::sized<short>(Token);
__device__ int doubled(int x) { return 2 * x; }
template <class T> int doubled(library::Token, T);

struct Sum {
  int total = 0;
  __device__ Sum(int count, ...) {
    va_list rest;
    va_start(rest, count);
    while (count--) total += va_arg(rest, double);
    va_end(rest);
  }
};
struct Inherits : Sum { using Sum::Sum; int own = 5; };
struct InheritsAgain : Inherits { using Inherits::Inherits; };

struct Nested { struct { int x, y; } inner; int z; };

__managed__ int results[8];
__global__ void kernel() {
  results[0] = pick<char>(Harmless<char>());
  results[1] = constrained(Anything(), 0);
  results[2] = weight(library::Token());
  results[3] = apply(doubled);
  InheritsAgain made(3, 1.0, 2.0, 4.0);
  results[4] = made.total + made.own;
  Nested nested{.inner = 6, .z = 7};
  results[5] = nested.inner.x + 10 * nested.inner.y + 100 * nested.z;
#ifdef __CUDA_ARCH__
  results[6] = U'\N{GREEK SMALL LETTER PI}';
#endif
#line 1'000
  results[7] = __LINE__;
}

int main() {
  kernel<<<1, 1>>>();
  cudaDeviceSynchronize();
  const int expected[] = {2, 2, 9, 8, 12, 706, 0x3c0, 1000};
  for (int i = 0; i < 8; ++i)
    if (results[i] != expected[i]) return printf("result %d is %d\n", i, results[i]), 1;
  puts("ok");
}
