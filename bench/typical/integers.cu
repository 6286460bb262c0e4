// Hashing, ciphers, searching, interpreting and dividing.
#include "typical.h"

__device__ uint64_t rotate_left(uint64_t x, int n) { return x << n | x >> (64 - n); }

__global__ void sip_rounds(const uint64_t* in, uint64_t* out, int rounds) {
  uint64_t v[4] = {in[thread_index()], 0x1234567887654321, 0x0f1e2d3c4b5a6978, uint64_t(thread_index())};
  for (int round = 0; round < rounds; round++) {
    v[0] += v[1], v[1] = rotate_left(v[1], 13) ^ v[0], v[0] = rotate_left(v[0], 32);
    v[2] += v[3], v[3] = rotate_left(v[3], 16) ^ v[2];
    v[0] += v[3], v[3] = rotate_left(v[3], 21) ^ v[0];
    v[2] += v[1], v[1] = rotate_left(v[1], 17) ^ v[2], v[2] = rotate_left(v[2], 32);
  }
  out[thread_index()] = v[0] ^ v[1] ^ v[2] ^ v[3];
}

__global__ void table_cipher(const uint4* in, const unsigned* tables, uint4* out) {
  __shared__ unsigned table[4][256];
  for (int i = 0; i < 4; i++) table[i][threadIdx.x] = tables[i * 256 + threadIdx.x];
  __syncthreads();
  const uint4 block = in[thread_index()];
  unsigned state[4] = {block.x, block.y, block.z, block.w};
  for (int round = 0; round < 10; round++) {
    unsigned next[4];
    for (int i = 0; i < 4; i++)
      next[i] = table[0][state[i] >> 24] ^ table[1][state[(i + 1) % 4] >> 16 & 255] ^ table[2][state[(i + 2) % 4] >> 8 & 255] ^
                table[3][state[(i + 3) % 4] & 255] ^ tables[1024 + round * 4 + i];
    memcpy(state, next, sizeof state);
  }
  out[thread_index()] = make_uint4(state[0], state[1], state[2], state[3]);
}

__device__ unsigned swap_bytes(unsigned x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }

__global__ void byte_hash(const unsigned char* text, unsigned* out, int length) {
  unsigned hash = 2166136261u, check = ~0u;
  for (const unsigned char *p = text + thread_index(), *end = p + length; p != end; p++) {
    hash = swap_bytes((hash ^ *p) * 16777619u);
    check ^= *p;
    for (int bit = 0; bit < 8; bit++) check = check & 1 ? check >> 1 ^ 0xedb88320u : check >> 1;
  }
  out[thread_index()] = hash ^ check;
}

__global__ void modular_power(const unsigned* in, unsigned* out) {
  constexpr uint64_t PRIME = 998244353;
  uint64_t base = in[thread_index()] % PRIME, result = 1;
  for (unsigned exponent = in[blockIdx.x]; exponent; exponent >>= 1) {
    if (exponent & 1) result = result * base % PRIME;
    base = base * base % PRIME;
  }
  out[thread_index()] = result;
}

__global__ void big_product(const uint64_t* in, uint64_t* out, int rounds) {
  uint64_t a[4];
  for (int i = 0; i < 4; i++) a[i] = in[thread_index() * 4 + i];
  for (int round = 0; round < rounds; round++) {
    uint64_t product[8] = {};
    for (int i = 0; i < 4; i++) {
      uint64_t carry = 0;
      for (int j = 0; j < 4; j++) {
        const unsigned __int128 sum = (unsigned __int128)a[i] * (a[j] | 1) + product[i + j] + carry;
        product[i + j] = uint64_t(sum), carry = sum >> 64;
      }
      product[i + 4] = carry;
    }
    for (int i = 0; i < 4; i++) a[i] = product[i] ^ product[i + 4];
  }
  out[thread_index()] = a[0] ^ a[1] ^ a[2] ^ a[3];
}

__global__ void divisors(const unsigned* in, int* out, int base) {
  int a = in[thread_index()] >> 1, b = in[thread_index() + 1] >> 8, digits = 0;
  for (int rest = a; rest != 0; rest /= base) digits += rest % base;
  for (int rest = a; rest != 0; rest /= 10) digits += rest % 10;
  while (b != 0) {
    const int remainder = a % b;
    a = b, b = remainder;
  }
  out[thread_index()] = a + digits;
}

__global__ void collatz(int* out) {
  int steps = 0;
  for (long long n = thread_index() + 1; n != 1; steps++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  out[thread_index()] = steps;
}

__global__ void binary_search(const unsigned* keys, const unsigned* table, int* out, int n) {
  const unsigned key = keys[thread_index()];
  int low = 0, high = n;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (table[middle] < key) low = middle + 1;
    else high = middle;
  }
  out[thread_index()] = low;
}

__global__ void interpreter(const unsigned* code, unsigned* out, int length) {
  unsigned a = thread_index(), b = 1, c = 2;
  for (int pc = 0; pc < length; pc++) {
    const unsigned operand = code[pc] >> 8;
    switch (code[pc] % 20) {
      case 0: a += b; break;
      case 1: a -= operand; break;
      case 2: b ^= a; break;
      case 3: b = b * 5 + operand; break;
      case 4: c = a >> (operand & 15); break;
      case 5: c += __popc(b); break;
      case 6: a = min(a, b) + c; break;
      case 7: b = max(b, c) - a; break;
      case 8: a ^= operand * c; break;
      case 9: c = __brev(a); break;
      case 10: pc += operand & 1; break;
      case 11: a = a < b ? c : a + 7; break;
      case 12: b += a / 7; break;
      case 13: c ^= b << 3; break;
      case 14: a += code[operand & 63]; break;
      case 15: b = __umulhi(a, operand); break;
      case 16: c = ~c + a; break;
      case 17: a = a * a + b; break;
      default: b++;
    }
  }
  out[thread_index()] = a + b + c;
}

__device__ int score_of(int letter) {
  switch (letter) {
    case 0: return 4;
    case 1: return -1;
    case 2: return 7;
    case 3: return 2;
    case 4: return 9;
    case 5: return -3;
    case 6: return 5;
    case 7: return 11;
    case 8: return 1;
    case 9: return 6;
    default: return 0;
  }
}

__global__ void switch_of_constants(const unsigned char* text, int* out, int length) {
  int total = 0;
  for (int i = 0; i < length; i++) total += score_of(text[thread_index() + i] % 11);
  out[thread_index()] = total;
}

__global__ void edit_distance(const unsigned char* text, const unsigned char* word, int* out, int length) {
  constexpr int WORD = 16;
  short row[WORD + 1];
  for (int j = 0; j <= WORD; j++) row[j] = j;
  for (int i = 1; i <= length; i++) {
    const char letter = text[thread_index() + i] & 3;
    short diagonal = row[0];
    row[0] = i;
    for (int j = 1; j <= WORD; j++) {
      const short above = row[j];
      row[j] = min(min(above + 1, row[j - 1] + 1), diagonal + (letter != (word[j] & 3)));
      diagonal = above;
    }
  }
  out[thread_index()] = row[WORD];
}

__global__ void game_of_life(const unsigned char* cells, unsigned char* out, int size) {
  const int x = thread_index() % size, y = thread_index() / size;
  int neighbours = 0;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++)
      if (dx != 0 || dy != 0) neighbours += cells[(y + dy + size) % size * size + (x + dx + size) % size] & 1;
  out[y * size + x] = neighbours == 3 || (neighbours == 2 && cells[y * size + x] & 1);
}

__global__ void blend_pixels(const uchar4* front, const uchar4* back, uchar4* out) {
  const uchar4 f = front[thread_index()], b = back[thread_index()];
  auto mix = [&](unsigned char over, unsigned char under) { return (unsigned char)((over * f.w + under * (255 - f.w)) / 255); };
  out[thread_index()] = make_uchar4(mix(f.x, b.x), mix(f.y, b.y), mix(f.z, b.z), f.w > b.w ? f.w : b.w);
}

int main() {
  Data data;
  const unsigned* bits = data.bits.device;
  const auto* bytes = reinterpret_cast<const unsigned char*>(bits);
  const auto* longs = reinterpret_cast<const uint64_t*>(bits);
  data.time<unsigned>("sip_rounds", [&](unsigned* out) { sip_rounds<<<grid_for(N, 2), 256>>>(longs, (uint64_t*)out, 100); });
  data.time<unsigned>("table_cipher", [&](unsigned* out) { table_cipher<<<grid_for(N / 2, 8), 256>>>((const uint4*)bits, bits, (uint4*)out); });
  data.time<unsigned>("byte_hash", [&](unsigned* out) { byte_hash<<<grid_for(N, 2), 256>>>(bytes, out, 64); });
  data.time<unsigned>("modular_power", [&](unsigned* out) { modular_power<<<grid_for(N, 4), 256>>>(bits, out); });
  data.time<unsigned>("big_product", [&](unsigned* out) { big_product<<<grid_for(N / 4, 4), 256>>>(longs, (uint64_t*)out, 20); });
  data.time<int>("divisors", [&](int* out) { divisors<<<grid_for(N, 8), 256>>>(bits, out, 7); });
  data.time<int>("collatz", [&](int* out) { collatz<<<grid_for(N, 1), 256>>>(out); });
  data.time<int>("binary_search", [&](int* out) { binary_search<<<grid_for(N, 16), 256>>>(bits, bits + N, out, 4096); });
  data.time<unsigned>("interpreter", [&](unsigned* out) { interpreter<<<grid_for(N, 1), 256>>>(bits, out, 200); });
  data.time<int>("switch_of_constants", [&](int* out) { switch_of_constants<<<grid_for(N, 2), 256>>>(bytes, out, 64); });
  data.time<int>("edit_distance", [&](int* out) { edit_distance<<<grid_for(N, 1), 256>>>(bytes, bytes + N, out, 40); });
  data.time<unsigned>("game_of_life", [&](unsigned* out) { game_of_life<<<grid_for(N, 32), 256>>>(bytes, (unsigned char*)out, 1024); });
  data.time<unsigned>("blend_pixels", [&](unsigned* out) { blend_pixels<<<grid_for(N, 64), 256>>>((const uchar4*)bits, (const uchar4*)bits + N, (uchar4*)out); });
}
