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

struct __attribute__((packed)) Referring { char first; int& second; };
struct __attribute__((packed)) Announced;
struct Announced { char first; int second; };
struct PackedAtTheEnd {
  char first;
  int second;
#pragma pack(1)
};
#pragma pack()
static_assert(sizeof(Referring) == 16 && sizeof(Announced) == 5 && sizeof(PackedAtTheEnd) == 5);

enum __attribute__((mode(byte))) Small { small };
typedef float Doubled __attribute__((mode(DF)));
static_assert(sizeof(Small) == 1 && sizeof(Doubled) == 8);

typedef short Raised __attribute__((aligned(8)));
template <class T> using RaisedTo16 __attribute__((aligned(16))) = T;
struct Model { Raised member; };
struct Copies { char first; decltype(Model::member) second; __typeof__(Raised) third; };
static_assert(__builtin_offsetof(Copies, third) == 16 && alignof(RaisedTo16<char>) == 16);
