// flags: -std=c++20
// expect: compiles
// What follows a member that others may overlap starts after the parts of its empty virtual bases, as under g++ 12.
struct Empty {};
struct Derived : Empty {};
struct alignas(4) Wide {};
struct Moved : virtual Empty, virtual Derived {};
struct Padded : virtual Wide { short m; [[no_unique_address]] Wide n; };
template <class T> struct Holder { [[no_unique_address]] T m; char after; };
template <class T> struct __attribute__((packed)) Packed { [[no_unique_address]] T m; char after; };
#if __GNUC__ >= 12
static_assert(__builtin_offsetof(Holder<Padded>, after) == 12 && __builtin_offsetof(Packed<Padded>, after) == 12);
#endif
static_assert(__builtin_offsetof(Holder<Moved>, after) == 9 && __builtin_offsetof(Packed<Moved>, after) == 9);
