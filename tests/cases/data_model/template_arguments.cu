// expect: run
// flags: -std=c++20 --extended-lambda
// Each kind of template argument reaches the device, whichever ABI names it.
#include <cstdio>

template <class T> struct Tag {};
template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;
template <class...> struct List { template <class> struct Inner { enum Kind { kind }; }; };
template <class T> using Alias = T*;
struct Point { int x; float y; char name[2]; __host__ __device__ int twice() const { return 2 * x; } };
struct Left { int left = 1; };
struct Both : Left, Point { int own = 7; __host__ __device__ int sum() { return left + own; } };
struct Shared : virtual Left { int own = 9; };
struct Dynamic { __host__ __device__ virtual void f() {} int own = 11; };
union Either { int whole; float real; };
enum class Small : char { low = -3 };
enum { unnamed = 4 };
struct Holder { struct { short value; } member; };
typedef struct { int value; } Named;
namespace { struct Hidden { int value = 5; }; }
namespace outer { inline namespace inner { template <class T> __device__ T* table[3]; template <int N> __device__ int counter = N; } }
__device__ int cells[4] = {1, 2, 3, 4};
__device__ Point origin = {6, 7, "o"};
__device__ int triple(int x) { return 3 * x; }

#define TYPES const int, int[3], const int[2][3], int[], int(int, ...), int() const&, void() noexcept, int (&)[3], int* const, \
  volatile int*, int&&, int Point::*, const int Point::* const, void (Point::*)(int) const noexcept, decltype(nullptr), List<>, \
  List<int>::Inner<char>::Kind, decltype(unnamed), decltype(Holder::member), Named, Hidden, wchar_t, char8_t, char16_t, char32_t, \
  unsigned __int128, long double, const Point (*)(Point, Point*, const Point&, Point), const int (*)[2], int* (*)[2], unsigned long

template <class... T> __global__ void types(int* out) { *out = same<List<T...>, List<TYPES>>; }
template <auto... V> __global__ void values(int* out) { *out = (0 + ... + int(sizeof(V) * 100 + V)); }
template <bool B, char C, Small S, unsigned long long U> __global__ void typed(int* out) { *out = B + C + int(S) + int(U >> 60); }
template <class... A, class... B, int... N> __global__ void packs(int* out, List<A...>, List<B...>) { *out = 10 * sizeof...(A) + sizeof...(B); }
template <class... A, class Last> __global__ void then_one(int* out, List<A...>, Last last) { *out = sizeof...(A) + last; }
template <template <class...> class T, class Wanted> __global__ void templates(int* out) { *out = same<T<int>, Wanted>; }
template <class C, int C::*M> __global__ void data_member(int* out) { C object{}; *out = M ? object.*M : -1; }
template <auto M> __global__ void any_member(int* out) { Both object{}; object.x = 4; *out = (object.*M)(); }
template <int* P, int& R, int (*F)(int)> __global__ void addresses(int* out) { *out = F(*P + R); }
template <Point P, Either E, float F> __global__ void objects(int* out) { *out = P.x + P.y + P.name[0] + E.real + F; }
template <class F> __global__ void call(int* out, F f) { *out = f(); }
template <class T> __global__ void of_local(int* out, T value) { *out = value.value; }
template <class T> __global__ void overloaded(int* out, T) { *out = 1; }
template <class T> __global__ void overloaded(int* out, T*) { *out = 2; }
extern "C" __global__ void plain(int* out) { *out = outer::counter<8> + !outer::table<Point>[0]; }

// Its name passes the 4,096 characters from which Microsoft's are hashed.
template <int N> struct Long { typedef List<typename Long<N - 1>::type, Tag<char[N]>> type; };
template <> struct Long<0> { typedef int type; };
template <class T> struct Wrapped { int value; T* pointer; };

int *out, failures;
#define EXPECT(wanted, ...) \
  do { \
    *out = -99, __VA_ARGS__; \
    if (cudaDeviceSynchronize() != cudaSuccess || *out != (wanted)) ++failures, printf("line %d: %d\n", __LINE__, *out); \
  } while (0)

template <class T, int N> void in_template(T start) {
  struct Local { T value; };
  EXPECT(N + start, call<<<1, 1>>>(out, [=] __device__ { return N + start; }));
  EXPECT(start, of_local<<<1, 1>>>(out, Local{start}));
}

int main() {
  cudaMallocManaged(&out, sizeof *out);
  EXPECT(1, types<TYPES><<<1, 1>>>(out));
  EXPECT(0, types<><<<1, 1>>>(out));
  EXPECT(401 + 799 + 197 + 101, values<1, -1LL, 'a', true><<<1, 1>>>(out));
  EXPECT(1 + 'b' - 3 + 15, typed<true, 'b', Small::low, ~0ull><<<1, 1>>>(out));
  EXPECT(21, packs<<<1, 1>>>(out, List<int, char>(), List<long>()));
  EXPECT(1, packs<<<1, 1>>>(out, List<>(), List<long>()));
  EXPECT(7, then_one<<<1, 1>>>(out, List<int, char>(), 5));
  EXPECT(5, then_one<<<1, 1>>>(out, List<>(), 5));
  EXPECT(1, templates<List, List<int>><<<1, 1>>>(out));
  EXPECT(1, templates<Alias, int*><<<1, 1>>>(out));
  EXPECT(1, data_member<Left, &Left::left><<<1, 1>>>(out));
  EXPECT(-1, data_member<Left, nullptr><<<1, 1>>>(out));
  EXPECT(7, data_member<Both, &Both::own><<<1, 1>>>(out));
  EXPECT(9, data_member<Shared, &Shared::own><<<1, 1>>>(out));
  EXPECT(-1, data_member<Shared, nullptr><<<1, 1>>>(out));
  EXPECT(11, data_member<Dynamic, &Dynamic::own><<<1, 1>>>(out));
  EXPECT(-1, data_member<Dynamic, nullptr><<<1, 1>>>(out));
  EXPECT(8, any_member<&Both::sum><<<1, 1>>>(out));
  EXPECT(8, any_member<&Point::twice><<<1, 1>>>(out));
  EXPECT(21, addresses<cells, origin.x, triple><<<1, 1>>>(out));
  EXPECT(21, addresses<&cells[2], cells[3], triple><<<1, 1>>>(out));
  EXPECT(1 + 2 + 'a' + 4 + 5, objects<Point{1, 2, "a"}, Either{.real = 4}, 5.f><<<1, 1>>>(out));
  EXPECT(5, of_local<<<1, 1>>>(out, Hidden()));
  EXPECT(1, overloaded<<<1, 1>>>(out, 0));
  EXPECT(2, overloaded<<<1, 1>>>(out, out));
  EXPECT(9, plain<<<1, 1>>>(out));
  EXPECT(12, of_local<<<1, 1>>>(out, Wrapped<Long<200>::type>{12}));
  for (int round = 0; round < 2; ++round) {
    struct Local { int value; };
    EXPECT(round, of_local<<<1, 1>>>(out, Local{round}));
    EXPECT(round, call<<<1, 1>>>(out, [=] __device__ { return round; }));
    EXPECT(-round, call<<<1, 1>>>(out, [=] __host__ __device__ { return -round; }));
  }
  in_template<int, 1>(2), in_template<int, 2>(2), in_template<char, 1>(3);
  int value = 20;
  cudaMemcpyToSymbol(outer::counter<8>, &value, sizeof value);
  EXPECT(21, plain<<<1, 1>>>(out));
  if (!failures) puts("ok");
}
