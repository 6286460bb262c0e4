// about: where g++ departs from a plain reading of the Itanium ABI.
// flags: -std=c++20
// expect: compiles
struct __attribute__((aligned(16))) Wide {};
struct NearlyEmpty : Wide { virtual void f() {} };
struct Guest : virtual NearlyEmpty { int value; };
static_assert(__builtin_offsetof(Guest, value) == 16);

struct Lowered : Wide { [[no_unique_address]] Wide again __attribute__((aligned(8))); };
static_assert(__builtin_offsetof(Lowered, again) == 8);

#pragma pack(4)
struct Bits { int : 18; int : 24; };
#pragma pack()
struct AfterBits { [[no_unique_address]] Bits first; Bits second; };
static_assert(__builtin_offsetof(AfterBits, second) == 6);

struct NoPod { NoPod(); int value; };
struct __attribute__((packed)) HalfPacked { NoPod member; };
struct __attribute__((packed)) Outer { char first; HalfPacked member; };
static_assert(__builtin_offsetof(Outer, member) == 4);
