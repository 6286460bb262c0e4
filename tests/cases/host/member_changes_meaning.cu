// about: as under nvcc, a member may take a name that its class has used for something else.
// flags: -std=c++17
// expect: run
#include <cstdio>

namespace shapes {
struct Size { int rows = 2; };
constexpr int depth = 3;
struct Base { using Index = short; };
template <class T> struct Grid : Base {
  struct Cell { Size size; } cell;
  Size measure(Size given) const { return given; }
  char planes[depth];
  Index first;
  int Size;
  static constexpr int depth = 40;
  using Index = long;
};
}

int main() {
  shapes::Grid<int> grid{};
  puts(grid.measure({}).rows == 2 && sizeof grid.planes == 3 && sizeof grid.first == 2 && grid.depth == 40 ? "ok" : "wrong");
}
