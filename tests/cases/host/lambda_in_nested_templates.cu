// about: a device lambda stands in members of nested, specialised and separately defined class templates.
// flags: -std=c++17 --extended-lambda
// expect: run
#include "on_device.h"
#include <cstdio>

template <class T> struct Outer {
  enum { width = sizeof(T) };
  static constexpr auto scale = 10 * width;
  using Cell = T;
  struct Plain;
  template <int N> struct Sized;
  template <class U> static int member(U);
  __device__ static int lane(T);
  static int lane(T*);
};
template <class A> struct Outer<A>::Plain { static int run(int); };
template <class A> template <int M> struct Outer<A>::Sized { int run(int) const; };

template <class B> int Outer<B>::Plain::run(int x) {
  Cell *(cell) = nullptr;
  width * x;
  return on_device([=] __device__ () -> int { return sizeof *cell + scale + x; });
}
template <class B> template <int K> int Outer<B>::Sized<K>::run(int x) const {
  return on_device([=] __device__ () -> int { return K * width + x; });
}
template <class B> template <class V> int Outer<B>::member(V x) {
  return on_device([=] __device__ () -> int { return sizeof(V) + x + lane(B()); });
}
template <> template <class V> int Outer<char>::member(V x) { return on_device([=] __device__ () -> int { return -x; }); }
template <class B> int Outer<B>::lane(Cell) { return threadIdx.x + 1000; }
template <class B> int Outer<B>::lane(Cell*) { return 5; }

int main() {
  using Short = Outer<short>;
  bool is_right = Short::Plain::run(100) == 122 && Short::Sized<3>().run(100) == 106 && Short::member(100L) == 1108;
  puts(is_right && Outer<char>::member(4) == -4 && Short::lane(nullptr) == 5 ? "ok" : "wrong");
}
