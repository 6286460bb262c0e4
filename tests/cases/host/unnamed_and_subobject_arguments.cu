// about: kernel templates take unnamed types, local types that share a name, subobjects' addresses and unions' values.
// flags: -std=c++20
// expect: run
// not-with-clang: clang 14 takes no address of a subobject as a template argument
#include <cstdio>

__managed__ long result;
#define EXPECT(want, ...) \
  if ((__VA_ARGS__), cudaDeviceSynchronize() != cudaSuccess || result != (want)) return printf("line %d\n", __LINE__), 1

template <class F> __global__ void call(F f) { result = f(); }
template <class T> __global__ void read(T t) { result = t.value; }
template <auto F> __global__ void call_constant() { result = F(); }
template <const int* P> __global__ void by_pointer() { result = *P; }
template <auto V> __global__ void by_value() { result = V.get(); }
template <class F> void launch(F f) { call<<<1, 1>>>(f); }

struct { int value; } narrow{1};
struct { char padding; long value; } wide[2] = {{0, 2}, {0, 3}};
namespace colours { enum { Red = 4 }; enum { Green = 5 }; }
__device__ int shade(decltype(colours::Red)) { return 40; }
__device__ int shade(decltype(colours::Green)) { return 50; }
template <class T> __global__ void by_overload(T t) { result = shade(t) + t; }

auto global_lambda = [] { return 6; };
template <class T> constexpr auto size_of = [] { return sizeof(T); };
using Seven = decltype([] { return 7; });
struct Members {
  static constexpr auto lambda = [] { return 8; };
  struct { int value; } unnamed;
};
void with_default(int = (launch([] __device__ { return 9; }), 0)) {}

struct Base { int first; };
struct Table : Base { int rows[2][2]; };
__device__ const Table table{{10}, {{11, 12}, {13, 14}}};
__device__ const int row[2] = {15, 16};
union Number {
  int whole;
  float part;
  __device__ long get() const { return whole; }
};
struct Tagged {
  const int* addend;
  union { int whole; char letter; };
  __device__ long get() const { return *addend + letter; }
};

int main() {
  EXPECT(1, read<<<1, 1>>>(narrow));
  EXPECT(3, read<<<1, 1>>>(wide[1]));
  EXPECT(44, by_overload<<<1, 1>>>(colours::Red));
  EXPECT(55, by_overload<<<1, 1>>>(colours::Green));
  EXPECT(6, launch(global_lambda));
  EXPECT(2, launch(size_of<short>));
  EXPECT(7, launch(Seven{}));
  EXPECT(8, launch(Members::lambda));
  EXPECT(17, read<<<1, 1>>>(Members{{17}}.unnamed));
  EXPECT(9, with_default());
  EXPECT(18, call_constant<[] __device__ { return 18; }><<<1, 1>>>());

  EXPECT(10, by_pointer<&table.first><<<1, 1>>>());
  EXPECT(14, by_pointer<&table.rows[1][1]><<<1, 1>>>());
  EXPECT(13, by_pointer<table.rows[1]><<<1, 1>>>());
  EXPECT(15, by_pointer<row><<<1, 1>>>());
  EXPECT(0, by_value<Number{}><<<1, 1>>>());
  EXPECT(19, by_value<Number{19}><<<1, 1>>>());
  EXPECT(15 + 'a', by_value<Tagged{.addend = row, .letter = 'a'}><<<1, 1>>>());

  {
    struct Same { int value; };
    EXPECT(20, read<<<1, 1>>>(Same{20}));
  }
  struct Same { long padding, value; };
  EXPECT(21, read<<<1, 1>>>(Same{0, 21}));
  for (struct Counter { int value; } counter{22}; counter.value < 23; ++counter.value) EXPECT(22, read<<<1, 1>>>(counter));
  struct Local {
    int member;
    void run(int addend) { launch([*this, addend] __device__ { return member + addend; }); }
  };
  EXPECT(23, Local{20}.run(3));
  struct Unique {
    Unique() = default;
    Unique(const Unique&) = delete;
    short member;
  } unique;
  EXPECT(4, launch([=] __device__ { return sizeof(unique) + sizeof(decltype(unique.member)); }));
  puts("ok");
}
