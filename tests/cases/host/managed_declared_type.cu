// about: decltype of a managed variable is its declared type on the host too.
// flags: -std=c++17
// expect: run
#include <cstdio>
#include <type_traits>

namespace state { __managed__ int count = 3; }
template <class T> __managed__ T zero;
static_assert(std::is_same_v<decltype(state::count), int> && std::is_same_v<decltype((state::count)), int&>);
static_assert(std::is_same_v<decltype(zero<short>), short>);

int main() {
  using state::count;
  decltype(count) copy = count;
  ++copy;
  {
    const long count = 0;
    static_assert(std::is_same_v<decltype(count), const long>);
  }
  puts(count == 3 && copy == 4 ? "ok" : "wrong");
}
