// about: every function has the symbol that g++ gives it, whatever expressions and ABI tags its signature holds.
// flags: -std=c++20
// expect: symbols
namespace lib {
template <bool, class T = void> struct When { using type = T; };
template <bool B, class T = void> using when = typename When<B, T>::type;
template <class T> struct Small { static constexpr bool value = true; };
template <class T, class U = void> constexpr bool fits = true;
template <class T> T&& some();
template <class T> concept any = true;
constexpr int twice(int n) { return 2 * n; }
}
template <int> struct Tile {};
template <class...> struct List {};
enum Mode { fast = 3 };
extern constexpr int width = 4;
struct Shape {
  static constexpr int rows = 4;
  int x, cells[2];
  int get(int) const { return 0; }
  template <int> int at() const { return 0; }
  int operator()(int) const { return 0; }
};
__device__ int visit(Shape, ...) { return 0; }

template <class T> __device__ lib::when<lib::Small<T>::value> guarded(T*) {}
template <class T> __device__ lib::when<!lib::Small<T>::value || sizeof(T) == 4, int> negated(T) { return 0; }
template <class T, int N> __device__ void tiled(Tile<(N + 1) * T::rows>, Tile<sizeof(T) <= 8u ? -N : -2>, T (*)[N / 2]) {}
template <class T, class U> __device__ void paired(T, Tile<lib::fits<T, U> && !lib::fits<U> && lib::any<T>>) {}
template <int N> __device__ void named(Tile<N + fast>, Tile<N * width>, Tile<lib::twice(N)>, Tile<N + Shape::rows>) {}
template <int N> __device__ void settled(Tile<N + lib::twice(1)>, Tile<N + 'a' + 1ll>, Tile<N + sizeof(int)>) {}
template <class A, class B> __device__ auto sum(A a, B b) -> decltype(a + b) { return a + b; }
template <class A, class B> __device__ auto reversed(A a, B b) -> decltype(b + a) { return b + a; }
template <class T> __device__ auto same(const T a, decltype(a) b, Tile<sizeof a>) -> decltype(b) { return b; }
template <class T> __device__ auto members(T t, T* p) -> decltype(t.x, p->cells[1], t.get(1), t.template at<2>(), t(3)) { return 0; }
template <class T> __device__ auto field(T t) -> decltype(t.x) { return 0; }
template <class T> __device__ auto steps(T* p) -> decltype(*++p, p--, &p, !p, p == nullptr, 1.5f) { return 0; }
template <class T> __device__ auto casts(T t) -> decltype(T(), T(t), T{t}, (long)t, static_cast<char>(t), int(t)) { return 0; }
template <class T> __device__ auto declared() -> decltype(visit(lib::some<T>())) { return 0; }
template <class... T> __device__ auto forwarded(T... t) -> decltype(visit(t...), visit(lib::some<T>()...)) { return 0; }
template <class... T> __device__ void counted(Tile<sizeof...(T)>, List<T...>, Tile<(sizeof(T) + ...)>, Tile<(0 + ... + alignof(T))>) {}
template <int... N> __device__ void shifted(List<Tile<N + 1>...>, Tile<(... * N)>) {}
template <class T> __device__ auto made(T t) -> decltype(new T(t), new T, 0) { return 0; }
template <class T> __device__ typename decltype(lib::some<T>(), lib::When<true>())::type nested(T) {}
template <class T, class M> __device__ auto pointed(T t, M m) -> decltype(t.*m, (&t)->*m, 0) { return 0; }

struct [[gnu::abi_tag("b", "a")]] Tagged { static __device__ int get(); };
template <class> struct __attribute__((abi_tag("t"))) Generic {};
inline namespace __attribute__((abi_tag("v2"))) second { struct Versioned {}; }
__device__ int Tagged::get() { return 0; }
[[gnu::abi_tag("own")]] __device__ void tagged(Generic<int>*, Tagged*) {}
__device__ Tagged* implied() { return nullptr; }
__device__ Tagged* shown(Tagged) { return nullptr; }
__device__ Generic<Versioned> versioned(int) { return {}; }
__device__ Versioned kept(Versioned) { return {}; }

template __device__ void guarded(float*);
template __device__ int negated(int);
template __device__ void tiled<Shape, 6>(Tile<28>, Tile<-2>, Shape (*)[3]);
template __device__ void paired<int, char>(int, Tile<0>);
template __device__ void named<1>(Tile<4>, Tile<4>, Tile<2>, Tile<5>);
template __device__ void settled<1>(Tile<3>, Tile<99>, Tile<5>);
template __device__ int sum(int, int);
template __device__ int reversed(int, int);
template __device__ const int same(int, int, Tile<4>);
template __device__ int members(Shape, Shape*);
template __device__ int field(Shape);
template __device__ float steps(int*);
template __device__ int casts(int);
template __device__ int declared<Shape>();
template __device__ int forwarded(Shape, int);
template __device__ void counted<int, char>(Tile<2>, List<int, char>, Tile<5>, Tile<5>);
template __device__ void shifted<1, 2>(List<Tile<2>, Tile<3>>, Tile<2>);
template __device__ int made(int);
template __device__ void nested(int);
template __device__ int pointed(Shape, int Shape::*);
