// expect: run
// flags: -std=c++17
// Microsoft's keywords, pragmas and rules mean on the device what they mean to the host compiler.
#include <cassert>
#include <cmath>
#include <cstdarg>
#include <cstdio>
#define BOTH __host__ __device__

#define PACKED(...) __pragma(pack(push, 1)) __VA_ARGS__; __pragma(pack(pop))
#define LEVEL 3
#pragma warning(push, LEVEL)
#pragma comment(user, "built with " __FILE__)
PACKED(struct Packed { char first; __int64 second; })
__declspec(align(32)) struct Before { __int8 value; };
typedef __declspec(align(16)) struct { unsigned __int16 value; } Unnamed;
struct __declspec(align(8) novtable) Inside { __int32 value; };
struct After { char value; } __declspec(align(64)) after;
struct First {};
struct Second {};
struct __declspec(empty_bases) Folded : First, Second { int value; };
struct Overlapping { [[msvc::no_unique_address]] First first; int value; };
struct Ignored { [[no_unique_address]] First first; int value; };
struct Sealed sealed { int value; };
enum Wide { large = 0xffffffff, small = 1 };
struct Flags { Wide kind : 2; };

class __single_inheritance Declared;
#pragma pointers_to_members(full_generality, multiple_inheritance)
struct General { void (General::*member)(); };
#pragma pointers_to_members(best_case)
struct Base { virtual void f() {} };
#pragma vtordisp(push, 2)
struct Displaced : virtual Base {};
#pragma vtordisp(pop)

template <class> constexpr int convention = 0;
template <class R> constexpr int convention<R(__stdcall*)()> = 1;
template <class R> constexpr int convention<R(__vectorcall*)()> = 2;
template <class R> constexpr int convention<R __vectorcall()> = 3;

BOTH __forceinline int __cdecl count(int first, int second = 10) { return first + second; }
#define COUNT(first, ...) count(first, __VA_ARGS__)

BOTH __declspec(noinline) int sum(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  int total = 0;
  while (count--) total += va_arg(arguments, int);
  va_end(arguments);
  return total;
}

// The body of a template sees what is declared after it.
BOTH int chosen(long) { return 1; }
template <class T> BOTH int choose(T value) { return chosen(value) + 10 * ::chosen(0) + later; }
template <class T> BOTH auto choose_early(T value) { return chosen(value); }
BOTH int chosen(int) { return 2; }
constexpr int later = 100;

__declspec(dllexport) __device__ int exported = 3;
__declspec(selectany) extern const int shared_constant = 4;

constexpr int MOST = 64;
BOTH int record(long long* out, long double x, const int __unaligned* __restrict number) {
  __assume(*number > 0);
  assert(*number == 5);
  const long long values[] = {
      sizeof(Packed), alignof(Before), sizeof(Unnamed), alignof(Inside), sizeof(After), sizeof(Folded), sizeof(Overlapping),
      sizeof(Ignored), sizeof(Sealed), sizeof(Wide), large, Flags{Wide(-1)}.kind, sizeof(void (Declared::*)()), sizeof(General),
      sizeof(Displaced), convention<int (*)()>, convention<int(__vectorcall*)()>, convention<int __vectorcall()>, convention<int()>,
      choose(0), choose_early(0), COUNT(1), COUNT(1, 2), sum(2, 3, 4), 255i8, sizeof(1ui16), 0xffffffffi32, 1ui64 << 40, sizeof(__wchar_t), shared_constant,
      isnormal(x), fpclassify(x / 0), isgreater(x, 1.f), signbit(-x), isnan(float(x)), (long long)(1000 * sinl(x) + fabsf(-2.f)),
      (long long)(hypotl(x, 2) + hypotf(3, 4))};
  for (const long long& value : values) out[&value - values] = value;
  return sizeof values / sizeof *values;
}

__global__ void kernel(long long* out, long double x, int number) { record(out, x, &number); }

void launch(long long* out) {
  __try {
    if (!out) __leave;
    __try {
      kernel<<<1, 1>>>(out, 1.5, 5);
    } __except (out == nullptr) {
      puts("no exception was raised");
    }
  } __finally {
    cudaDeviceSynchronize();
  }
}

int main() {
  long long host[MOST], *device;
  cudaMallocManaged(&device, sizeof host);
  launch(device);
  const int number = 5, count = record(host, 1.5, &number);
  for (int at = 0; at < count; ++at)
    if (host[at] != device[at]) return printf("value %d: host %lld, device %lld\n", at, host[at], device[at]);
  puts("ok");
}
#pragma warning(pop)
