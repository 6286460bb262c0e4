// expect: run
#include "agree_with_host.h"

TEST(ShortDividend) { return b == 0 ? 0 : unsigned(a) / b * 1000003 + unsigned(a) % b; }

TEST(SignedShortDividend) {
  const long long dividend = int(a) >> 1, divisor = b;
  return b == 0 ? 0 : u64(dividend / divisor) * 1000003 + dividend % divisor;
}

TEST(Halves) { return u64(int(a) / 2) + u64((long long)b / 2) * 3 + (int(a) % 4 == 0) * 5 + ((long long)b % 2 != 0) * 11; }

TEST(Carries) {
  const unsigned __int128 x = (unsigned __int128)a << 64 | b, y = (unsigned __int128)b * a;
  const unsigned __int128 result = (x + y) ^ (x - a) * 3 ^ (y + ((unsigned __int128)a << 64)) * 5 ^ -x * 7;
  return u64(result >> 64) * 9 + u64(result);
}

TEST(Rotations) { return (a << 13 | a >> 51) + (b << 32 | b >> 32) * 3 + (a << 47 ^ a >> 17) * 5; }

TEST(Bytes) {
  const unsigned x = a, y = b;
  const unsigned swapped = x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
  const unsigned mixed = (x & 0xff) | (y & 0xff) << 8 | (x << 8 & 0xff0000) | (y << 16 & 0xff000000);
  return u64(swapped) << 32 | (mixed + ((x >> 16 & 0xff) | (x & 0xff) << 16));
}

TEST(Power) {
  u64 base = a % 998244353, result = 1, wide = a;
  for (unsigned exponent = b; exponent; exponent >>= 1) {
    if (exponent & 1) result = result * base % 998244353;
    base = base * base % 998244353, wide = wide * base % 0x100000007;
  }
  return result + wide;
}

TEST(Digits) {
  int sum = 0;
  for (int rest = a; rest != 0; rest /= 10) sum += rest % 10;
  for (int rest = unsigned(b) >> 1; rest != 0; rest /= 7) sum += rest % 7;
  for (int rest = b & 255, turn = 0; turn < int(a & 31); turn++) sum += rest = rest / 2 - turn;
  return sum;
}

TEST(WrappingRows) {
  const unsigned stride = a, column = b >> 3;
  unsigned hash = 0;
  for (unsigned row = b, end = row + a % 11; row != end; row++) hash = hash * 31 ^ row * stride + column;
  return hash;
}

int main() {
  const bool divisions = agrees<ShortDividend>("ShortDividend") & agrees<SignedShortDividend>("SignedShortDividend") & agrees<Halves>("Halves");
  const bool bits = agrees<Carries>("Carries") & agrees<Rotations>("Rotations") & agrees<Bytes>("Bytes");
  if (divisions & bits & agrees<Power>("Power") & agrees<Digits>("Digits") & agrees<WrappingRows>("WrappingRows")) puts("ok");
}
