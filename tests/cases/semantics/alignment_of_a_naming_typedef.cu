// flags: -std=c++17
// expect: compiles
// g++ gives a class without a name the alignment of the typedef that names it. Other typedefs lose theirs in a base.
#define ALIGNED(bytes) __attribute__((aligned(bytes)))
struct Byte { char c; };
struct Named { int x; };
template <class T> struct Member { char c; T t; };
template <class T> struct Derived : Byte, T { char z; };
template <class T> constexpr bool aligns(int member, int base) { return alignof(Member<T>) == member && alignof(Derived<T>) == base; }

typedef struct { int x; } Raised ALIGNED(16);
typedef struct { int x; } Lowered ALIGNED(1);
typedef struct { int x; } *Pointer, Second ALIGNED(16);
typedef struct { int x; } First, Later ALIGNED(16);
typedef struct {} Empty ALIGNED(16);
typedef struct { virtual void f() {} int x; } Dynamic ALIGNED(32);
typedef const struct { int x = 0; } Constant ALIGNED(16);
typedef Named Again ALIGNED(16);
typedef enum { one } Enumeration ALIGNED(16);

static_assert(sizeof(Raised) == 4 && aligns<Raised>(16, 16) && aligns<Lowered>(1, 1) && aligns<Second>(16, 16));
static_assert(aligns<Later>(4, 4) && aligns<Empty>(16, 1) && aligns<Dynamic>(32, 8) && aligns<Constant>(4, 4));
static_assert(aligns<Again>(4, 4) && alignof(Member<Enumeration>) == 16);
struct Direct : Byte, Raised { char z; };
static_assert(sizeof(Direct) == 32);
