// about: a device lambda in a host template is itself instantiated: it finds later functions, and discards statements.
// flags: -std=c++17 --extended-lambda
// expect: run
#include "on_device.h"
#include <cstdio>

namespace shapes {
struct Square { int side; };
template <class T> __device__ int rank(T) { return 1; }

template <class T> int area_of(T shape) { return on_device([=] __device__ { return area(shape); }); }
template <class T> int rank_of(T shape) { return on_device([=] __device__ { return rank(shape) + (shape + shape); }); }
int early_rank_of(Square shape) { return on_device([=] __device__ { return rank(shape); }); }

template <class T> struct Holder {
  T shape;
  int area_of() { return on_device([*this] __device__ { return area(shape); }); }
};

template <class T> int side_of(T shape) {
  return on_device([=] __device__ () -> int {
    T copy = shape;
    if constexpr (sizeof(T) == 1) return copy; else return copy.side;
  });
}

__device__ int area(Square square) { return square.side * square.side; }
__device__ int rank(Square) { return 2; }
__device__ int operator+(Square a, Square b) { return 10 * (a.side + b.side); }
}

int main() {
  shapes::Square square{3};
  bool finds = area_of(square) == 9 && rank_of(square) == 62 && early_rank_of(square) == 1;
  bool discards = side_of(square) == 3 && shapes::side_of('a') == 'a';
  puts(finds && discards && shapes::Holder<shapes::Square>{square}.area_of() == 9 ? "ok" : "wrong");
}
