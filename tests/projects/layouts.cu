// Facts that differ between host ABIs, stated once by the host compiler and once by the device side.
#include <cstddef>

struct Wide { char tag; long double value; };
struct UnnamedBits { char a; int : 3; char b; };
struct ZeroWidth { char a; long : 0; char b; };
struct Base { long a; char b; Base() {} };
struct Derived : Base { char c; };

#define FACTS { \
  char(-1) < 0, wchar_t(-1) < 0, '\xff' + 1, sizeof(wchar_t), sizeof(long double), alignof(long double), \
  sizeof(Wide), offsetof(Wide, value), sizeof(UnnamedBits), alignof(UnnamedBits), sizeof(ZeroWidth), \
  alignof(ZeroWidth), offsetof(ZeroWidth, b), sizeof(Derived), alignof(std::max_align_t), alignof(__int128), \
  alignof(double2) }

__attribute__((used, section(".facts"))) const int host_facts[] = FACTS;
__device__ int device_facts[] = FACTS;
