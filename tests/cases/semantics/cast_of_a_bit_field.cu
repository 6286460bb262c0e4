// about: a bit-field promotes by its width, but the result of casting it to its own type does not.
// flags: -std=c++17
// expect: compiles
struct Bits { unsigned narrow : 3; };
constexpr Bits bits{5};
using Unsigned = unsigned;
static_assert(~bits.narrow < 0);
static_assert(~Unsigned(bits.narrow) > 0 && ~(unsigned)bits.narrow > 0 && ~static_cast<unsigned>(bits.narrow) > 0);
static_assert(~Unsigned{bits.narrow} > 0);
