// flags: -std=c++20
// expect: error 6 cannot be foreseen
// g++ 12 puts `second` at 8 or at 9, by whether the file has some empty class of 8 bytes before this one.
struct Empty {};
struct Moved : virtual Empty { [[no_unique_address]] Empty own; };
struct Both { [[no_unique_address]] Moved first; [[no_unique_address]] Empty second; };
__global__ void kernel(int *out) { *out = __builtin_offsetof(Both, second); }
