// expect: run
#include "agree_with_host.h"

TEST(Packed) {
  switch (int(a)) {
    case -1: return 3;
    case 0: return -4;
    case 2: case 3: return 9;
    case 4: return 1;
    case 7: return 6;
    default: return 2;
  }
}

TEST(Stored) {
  float weight = 0.5f;
  u64 mask = 1;
  switch (a) {
    case 3: weight = 2, mask = ~0ull; break;
    case 4: weight = 7; break;
    case 5: mask = 1ull << 40; break;
    case 6: weight = 9, mask = 12345; break;
    case 9: weight = 100; break;
  }
  return u64(weight * 2) + (mask & b);
}

TEST(Ranges) {
  const unsigned key = a;
  if (key < 2) return 10;
  if (key < 5) return 20;
  if (key == 9) return 30;
  if (key < 12) return 40;
  return 50;
}

TEST(Dense) {
  u64 x = b, y = 1;
  for (unsigned step = 0; step < 3; step++) switch (int(unsigned(a) + step)) {
      case -1: x += y; break;
      case 0: x ^= 77;
      case 1: y = x * 3; break;
      case 2: x >>= 3; break;
      case 3: continue;
      case 4: y -= x; break;
      case 5: return x;
      case 7: x = y; break;
      case 8: y = x; break;
      case 9: x *= x; break;
      case 10: y |= x; break;
      case 11: x = ~x; break;
      case 12: y += 5; break;
      case 14: x -= 9; break;
      default: y++;
    }
  return x + 7 * y;
}

int main() {
  if (agrees<Packed>("Packed") & agrees<Stored>("Stored") & agrees<Ranges>("Ranges") & agrees<Dense>("Dense")) puts("ok");
}
