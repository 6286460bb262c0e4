// g++ compiles this too, and its debug information has to say the same of each type.
#pragma once
#ifdef __CUDACC__
#define BOTH __host__ __device__
#else
#define BOTH
#endif

typedef unsigned long long Count;
using Counts = const Count*;
enum Direction { North, South = -3, West = 1 << 20 };
enum class Level : unsigned char { Low = 1, High = 200 };
enum class Wide : unsigned long { Top = ~0ul };

namespace shapes {
struct Point {
  float x, y;
  BOTH float norm() const { return x * x + y * y; }
};
inline namespace v1 {
struct Tag { char letter; };
}
}  // namespace shapes

struct Flags {
  unsigned ready : 1, mode : 3;
  int : 2;
  int delta : 7;
  long long large : 40;
  bool last : 1;
};
struct __attribute__((packed)) Packed { char first; unsigned low : 5, across : 31; double wide; };
union Word { unsigned whole; unsigned char bytes[4]; struct { short low, high; } halves; };
struct Variant { int kind; union { int number; float real; }; };

struct Animal {
  int legs = 4;
  BOTH virtual int noise() const { return 1; }
};
struct Named { char initial = 'n'; };
class Dog : public Animal, protected Named {
  short tricks = 3;
 public:
  BOTH int noise() const override { return tricks + initial; }
};
struct Root { int root = 11; };
struct Left : virtual Root { int left = 12; };
struct Right : virtual Root { int right = 13; };
struct Diamond : Left, Right { int tip = 14; };

template <class T, int N> struct Box {
  using value_type = T;
  value_type items[N];
};
struct OnlyPointedTo { int hidden; };
struct NeverDefined;
struct Node { Node* next; OnlyPointedTo* other; NeverDefined* opaque; };

struct Everything {
  Counts counts;
  Direction direction;
  Level level;
  Wide wide;
  shapes::Point corners[2][3];
  shapes::Tag tag;
  Flags flags;
  Packed packed;
  Word word;
  Variant variant;
  Dog dog;
  Box<char, 3> box;
  Box<double, 2>::value_type inner;
  Node node;
  const volatile int* const* qualified;
  int (*callback)(float, ...);
  float shapes::Point::* coordinate;
  signed char tiny;
  char16_t unit;
  __int128 huge;
  void* anything;
};
