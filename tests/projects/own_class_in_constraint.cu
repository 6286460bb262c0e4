#include <cstdio>

struct Mark { short value; };
template <class T, class U> concept Fits = sizeof(T*) >= sizeof(U);

// The last argument is a substitution in the kernel's name, so a miscount gives it another size.
template <class F, class T> __global__ void call(F f, int* out) { *out = f() + sizeof(T); }

template <class T, class F> int on_device(F f) {
  int* out;
  cudaMallocManaged(&out, sizeof *out);
  call<F, T><<<1, 1>>>(f, out);
  cudaDeviceSynchronize();
  return *out;
}

#define RETURNS(number) { return on_device<Mark>([] __device__ { return number; }); }

template <class T> struct Other {};
template <class T> struct Box {
  template <class U> requires Fits<Box, U> int own(U, Mark*) RETURNS(10)
  template <class U> requires Fits<Box<T*>, U> int other(U, Mark*) RETURNS(20)
  template <class U> requires Fits<Box, U> friend int own_friend(Box, U, Mark*) RETURNS(50)
  template <class U> requires Fits<Other<T>, U> friend int other_friend(Box, U, Mark*) RETURNS(60)
};
template <class T> requires (sizeof(T) == 1) struct Box<T*> {
  template <class U> requires Fits<Box, U> int own(U, Mark*) RETURNS(30)
  template <class U> requires Fits<Box<T>, U> int other(U, Mark*) RETURNS(40)
};

int main() {
  printf("%d %d ", Box<int*>().own('c', nullptr), Box<int*>().other('c', nullptr));
  printf("%d %d", Box<char*>().own('c', nullptr), Box<char*>().other('c', nullptr));
  printf(" %d %d", own_friend(Box<int>(), 'c', nullptr), other_friend(Box<int>(), 'c', nullptr));
}
