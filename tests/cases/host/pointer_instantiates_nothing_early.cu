// about: confirming the layout behind a kernel's pointer does not instantiate the class sooner than the program does.
// flags: -std=c++17
// expect: run
#include <cstdio>

struct Late;
template <class T> auto size_of(int) -> char (&)[sizeof(T)];
template <class T> char size_of(long);
template <class T> struct Copy { char bytes[sizeof(size_of<T>(0))]; };
__global__ void kernel(Copy<Late>*) {}
struct Late { int values[3]; };

int main() { puts(sizeof(Copy<Late>) == 12 ? "ok" : "wrong"); }
