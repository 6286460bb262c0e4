// about: GCC's builtins give in device code what they give on the host.
// flags: -std=c++17
// expect: run
#include <climits>
#include <cmath>
#include <cstdarg>

#include "both_sides.h"

template <class A, class B, class R> BOTH void overflows(Log& log, A a, B b, R r) {
  NOTE(__builtin_add_overflow(a, b, &r)), NOTE(r);
  NOTE(__builtin_sub_overflow(a, b, &r)), NOTE(r);
  NOTE(__builtin_mul_overflow(a, b, &r)), NOTE(r);
}

template <class T> BOTH void atomics(Log& log, T* object, T step) {
  __atomic_store_n(object, step, __ATOMIC_RELEASE);
  NOTE(__atomic_fetch_add(object, step, __ATOMIC_RELAXED)), NOTE(__atomic_sub_fetch(object, 7, __ATOMIC_SEQ_CST));
  NOTE(__atomic_nand_fetch(object, step, __ATOMIC_ACQ_REL)), NOTE(__sync_fetch_and_xor(object, 0x55));
  T expected = 1;
  for (int attempt = 0; attempt < 2; ++attempt)
    NOTE(__atomic_compare_exchange_n(object, &expected, T(9), false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)), NOTE(expected);
  NOTE(__sync_val_compare_and_swap(object, 9, 4)), NOTE(__atomic_exchange_n(object, 3, __ATOMIC_ACQUIRE));
  NOTE(__atomic_load_n(object, __ATOMIC_ACQUIRE));
}

BOTH long long sum(int count, ...) {
  va_list list;
  va_start(list, count);
  long long total = 0;
  for (int n = 0; n < count; ++n) total += va_arg(list, int), total += va_arg(list, double);
  va_end(list);
  return total;
}

BOTH void compute(Log& log, int one) {
  unsigned word = 0x00f01230u * one;
  unsigned long long wide = 0x0000f01230000000ull * one;
  NOTE(__builtin_clz(word)), NOTE(__builtin_ctz(word)), NOTE(__builtin_popcount(word)), NOTE(__builtin_parity(word));
  NOTE(__builtin_clzll(wide)), NOTE(__builtin_ctzl(wide)), NOTE(__builtin_ffsll(wide)), NOTE(__builtin_ffs(one - 1));
  NOTE(__builtin_clrsb(-one * 77)), NOTE(__builtin_bswap16(word)), NOTE(__builtin_bswap32(word)), NOTE(__builtin_bswap64(wide));

  overflows(log, INT_MAX * one, one, 0), overflows(log, INT_MIN * one, -one, 0), overflows(log, -one, 1u, 0u);
  overflows(log, 100 * one, 28, (signed char)0), overflows(log, -64 * one, 2, (signed char)0);
  overflows(log, ULLONG_MAX * one, -1ll, 0ll), overflows(log, 1ll << 32, (1ll << 31) * -one, 0ll);
  overflows(log, (__int128)one << 100, (__int128)one << 27, (__int128)0), overflows(log, 0u * one, -5, 0ull);

  char* heap = (char*)malloc(16);
  __builtin_memset(heap, 0x11, 16);
  atomics(log, (unsigned char*)heap + 1, (unsigned char)200), atomics(log, (short*)heap + 1, short(-300 * one));
  atomics(log, (int*)heap + 1, 70000 * one), atomics(log, (unsigned long long*)heap + 1, wide);
  NOTE(heap[0]);
  free(heap);

  char text[12] = "overlapping";
  __builtin_memmove(text + one, text, 6);
  NOTE(__builtin_strlen(text + one)), NOTE(__builtin_strcmp(text, "ooverl") > 0), NOTE(__builtin_memcmp(text, "oow", 2 + one) < 0);
  NOTE(__builtin_strncmp(text, "oox", one + 1)), NOTE(__builtin_strchr(text, 'p') - text), NOTE(!__builtin_memchr(text, 'z', 11));

  float numbers[] = {0.0f * one, -1e-40f * one, 2.5f * one, -INFINITY * one, NAN * one};
  for (float x : numbers) {
    NOTE(__builtin_fpclassify(0, 1, 2, 3, 4, x)), NOTE(__builtin_isinf_sign(x)), NOTE(__builtin_isnormal(x));
    NOTE(__builtin_isless(x, 1.0)), NOTE(__builtin_islessgreater(x, 0.0f)), NOTE(__builtin_isfinite(x));
  }
  NOTE(__builtin_bit_cast(int, 1.5f * one)), NOTE(__builtin_expect(one, 0)), NOTE(__builtin_lround(-2.5 * one));
  NOTE(sum(2, one, 2.0f, 'a', 1e10)), NOTE((double)(1.0L / 3 * 300));
}
