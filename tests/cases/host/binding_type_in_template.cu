// about: in a host template, decltype of a tuple's structured binding is the element's type with any host compiler.
// flags: -std=c++17
// expect: run
#include <cstdio>
#include <tuple>
#include <type_traits>

template <class T> bool is_plain(T) {
  auto [whole, part] = std::make_tuple(1, 0.5);
  return std::is_same_v<decltype(whole), int> && std::is_same_v<decltype(part), double>;
}

int main() { puts(is_plain(0) ? "ok" : "a reference"); }
