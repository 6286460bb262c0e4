// about: declarations that nvcc accepts and host compilers refuse.
// flags: -std=c++17 -w
// expect: run
#include <cstdio>

#define CONSTANT const
CONSTANT const char bytes[] = {200, 1};

class List {
 public:
  template <class T> struct Accessor;
  __device__ static int first();

 private:
  template <class T> struct Accessor { T value; };
  int hidden;
};

int main() { puts(List::Accessor<int>{bytes[1]}.value == 1 && (unsigned char)bytes[0] == 200 ? "ok" : "wrong"); }
