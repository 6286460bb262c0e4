// about: a device lambda has its host function's access rights, and its scope even if its symbol does not name that.
// flags: -std=c++17 --extended-lambda
// expect: run
#include "on_device.h"
#include <cstdio>

class Safe;
struct Locksmith { int open(Safe); };
class Safe {
  int code = 4;
  friend int open(Safe);
  friend int operator-(Safe);
  friend int Locksmith::open(Safe);
  template <class T> friend int crack(T);
};
int open(Safe safe) { return on_device([=] __device__ { return safe.code; }); }
int operator-(Safe safe) { return on_device([=] __device__ { return -safe.code; }); }
int Locksmith::open(Safe safe) { return on_device([=] __device__ { return safe.code + 1; }); }
template <class T> int crack(T safe) { return [&] { return on_device([=] __device__ { return safe.code + 2; }); }(); }

constexpr int depth = 0;
namespace inner {
constexpr int depth = 1;
extern "C" int defined_inside() { return on_device([] __device__ { return depth; }); }
extern "C" int defined_outside();
}
int inner::defined_outside() { return on_device([] __device__ { return depth; }); }

static struct {
  enum { depth = 2 };
  int measure() { return on_device([] __device__ () -> int { return depth; }); }
} unnamed;

int main() {
  Safe safe;
  bool opens = open(safe) == 4 && -safe == -4 && Locksmith().open(safe) == 5 && crack(safe) == 6;
  bool finds = inner::defined_inside() == 1 && inner::defined_outside() == 1 && unnamed.measure() == 2;
  puts(opens && finds ? "ok" : "wrong");
}
