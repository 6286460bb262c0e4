// For the kernels that call the toolkit's functions. A NaN's sign and payload are not specified, so nothing sees them.
DEVICE u32 word(u64 x) { return u32(x) ^ u32(x >> 32) * 7; }
DEVICE u32 word(double x) { return word(bits_of(x)); }
DEVICE u32 word(float x) { return word(double(x)); }
template <class T> DEVICE u32 word(T x) { return word(u64(x)); }
template <class T> DEVICE T number(T x) { return x == x ? x : 1; }
template <class T> DEVICE T small(T x) { return x > T(-1e18) && x < T(1e18) ? x : 2.5f; }

// nvcc folds a function of constants with the host's library, whose last bit may differ from the device's.
#ifdef __WARPCC__
#define operand(...) (__VA_ARGS__)
#else
DEVICE float operand(float x) { asm("" : "+f"(x)); return x; }
DEVICE double operand(double x) { asm("" : "+d"(x)); return x; }
#endif

// These give some of their results through pointers.
template <class T> DEVICE u32 with_exponent(T x) { int power; T part = frexp(x, &power); return word(part) + power; }
template <class T> DEVICE u32 with_whole_part(T x) { T whole, part = modf(x, &whole); return word(part) * 3 + word(whole); }
template <class T> DEVICE u32 with_quotient(T x, T y) { int low; T rest = remquo(x, y, &low); return rest == rest ? word(rest) + low : 0; }
template <class T> DEVICE u32 both_ratios(T x) { T s, c; sincos(x, &s, &c); return word(s) * 3 + word(c); }
template <class T> DEVICE u32 both_ratios_in_half_turns(T x) { T s, c; sincospi(x, &s, &c); return word(s) * 3 + word(c); }
DEVICE u32 both_fast_ratios(float x) { float s, c; __sincosf(x, &s, &c); return word(s) * 3 + word(c); }
DEVICE u32 norms(float x, float y) { float all[] = {x, y, 3}; return word(normf(3, all)) * 3 + word(rnormf(2, all)); }
DEVICE u32 norms(double x, double y) { double all[] = {x, y, 3}; return word(norm(3, all)) * 3 + word(rnorm(2, all)); }
DEVICE u32 extremes_with_flags(u32 x, u32 y) {
  bool is[12];
  u32 sum = __vibmax_s32(x, y, is) + __vibmin_s32(x, y, is + 1) * 3 + __vibmax_u32(x, y, is + 2) * 5 + __vibmin_u32(x, y, is + 3) * 7 +
            __vibmax_s16x2(x, y, is + 4, is + 5) * 9 + __vibmin_s16x2(x, y, is + 6, is + 7) * 11 +
            __vibmax_u16x2(x, y, is + 8, is + 9) * 13 + __vibmin_u16x2(x, y, is + 10, is + 11) * 15;
  for (bool flag : is) sum = sum * 3 + flag;
  return sum;
}
