// about: tensor copies of each mode, rank, interleave, swizzle, stride, fill and type give the bytes that an H100 gives.
// flags: -std=c++17 -lineinfo
// expect: run
// With an argument it prints the digests for the table instead, and writes all the bytes to that file.
#include <cstdio>
#include <cudaTypedefs.h>
#include <tuple>
#include <vector>
#define CHECK(call) do { if (int e_ = (call)) return printf("case %d, line %d: error %d\n", index, __LINE__, e_), 1; } while (0)

constexpr int SHARED = 8192, GLOBAL = 1 << 15;
enum Action { LOAD, STORE, ADD };

struct Case {
  Action action;
  int type, element_bytes, swizzle, fill, offset;
  std::vector<cuuint64_t> sizes;
  std::vector<cuuint32_t> box, steps;
  std::vector<int> corner;
  int interleave;
  // An im2col copy has these, and its box holds the channels and the pixels.
  std::vector<int> lower, upper, offsets;
};

const Case CASES[] = {
    {LOAD, 0, 1, 0, 0, 0, {100}, {64}, {1}, {48}},
    {LOAD, 1, 2, 1, 0, 0, {40, 20}, {16, 12}, {1, 1}, {-8, 10}},
    {LOAD, 6, 2, 2, 1, 0, {40, 20}, {32, 12}, {1, 1}, {16, -3}},
    {LOAD, 7, 4, 3, 1, 0, {40, 20}, {32, 16}, {1, 1}, {12, 7}},
    {LOAD, 8, 8, 3, 1, 384, {20, 20}, {16, 16}, {1, 1}, {6, 7}},
    {LOAD, 2, 4, 3, 0, 0, {40, 20}, {16, 16}, {1, 1}, {4, 2}},
    {LOAD, 2, 4, 2, 0, 0, {40, 20}, {4, 16}, {1, 1}, {4, 2}},
    {LOAD, 9, 2, 0, 1, 128, {16, 9, 7}, {8, 7, 5}, {1, 2, 3}, {8, 4, 1}},
    {LOAD, 2, 4, 0, 0, 0, {32, 8}, {16, 4}, {2, 1}, {4, 1}},
    {LOAD, 10, 4, 0, 0, 0, {64, 16}, {64, 16}, {1, 1}, {0, 0}},
    {LOAD, 11, 4, 0, 0, 0, {64, 16}, {64, 16}, {1, 1}, {0, 0}},
    {LOAD, 12, 4, 0, 0, 0, {64, 16}, {64, 16}, {1, 1}, {0, 0}},
    {LOAD, 3, 4, 1, 0, 0, {8, 3, 4, 3, 5}, {8, 2, 3, 2, 2}, {1, 1, 1, 1, 1}, {0, 2, -1, 1, 3}},
    {STORE, 1, 2, 3, 0, 0, {96, 20}, {64, 16}, {1, 1}, {40, 9}},
    {STORE, 0, 1, 0, 0, 0, {37, 6}, {32, 4}, {1, 1}, {16, 1}},
    {STORE, 2, 4, 3, 0, 0, {40, 20}, {8, 16}, {1, 1}, {4, 2}},
    {STORE, 11, 4, 1, 0, 256, {8, 9, 7}, {8, 7, 5}, {1, 2, 1}, {0, 1, 3}},
    {ADD, 2, 4, 2, 0, 0, {24, 20}, {16, 8}, {1, 1}, {12, 15}},
    {ADD, 6, 2, 0, 0, 0, {24, 20}, {16, 8}, {1, 1}, {8, 1}},
    {LOAD, 1, 2, 0, 0, 0, {12, 5, 3}, {8, 3, 3}, {3, 2, 2}, {-3, 1, 0}, 1},
    {LOAD, 6, 2, 1, 1, 0, {24, 5, 3}, {16, 2, 2}, {1, 1, 1}, {10, 1, 0}, 2},
    {LOAD, 2, 4, 3, 0, 128, {12, 5, 3, 2}, {4, 3, 2, 1}, {1, 1, 1, 1}, {1, 1, 1, 1}, 1},
    {LOAD, 2, 4, 2, 0, 0, {6, 3, 3, 2, 2}, {4, 2, 2, 2, 2}, {3, 1, 1, 1, 1}, {0, 1, 1, 1, 0}, 2},
    {STORE, 1, 2, 1, 0, 0, {12, 5, 3}, {8, 3, 2}, {2, 1, 1}, {6, 3, 1}, 2},
    {ADD, 2, 4, 0, 0, 0, {12, 5, 3, 2}, {4, 3, 1, 2}, {1, 1, 1, 1}, {9, 1, 2, 0}, 1},
    {LOAD, 1, 2, 0, 0, 0, {16, 6, 5, 3}, {8, 40}, {1, 1, 1, 1}, {8, -1, 0, 1}, 0, {-1, -2}, {0, -1}, {2, 1}},
    {LOAD, 6, 2, 2, 1, 0, {40, 6, 5, 3}, {32, 24}, {1, 2, 3, 2}, {16, 0, 0, 0}, 0, {-1, -1}, {-1, -1}, {257, 1}},
    {LOAD, 2, 4, 3, 0, 0, {16, 6, 3}, {8, 20}, {1, 2, 1}, {4, 1, -1}, 0, {-1}, {1}, {1}},
    {LOAD, 11, 4, 0, 0, 0, {8, 3, 3, 2, 2}, {4, 40}, {1, 1, 1, 1, 1}, {0, 0, 1, 0, 0}, 0, {-1, 0, -1}, {-1, -1, 0}, {1, 32, 1}},
    {LOAD, 1, 2, 1, 0, 0, {6, 5, 3, 2}, {16, 30}, {2, 1, 1, 1}, {1, 2, 1, 0}, 2, {-1, 0}, {-1, -2}, {1, 0}},
    {STORE, 1, 2, 1, 0, 0, {24, 6, 5, 3}, {16, 20}, {1, 2, 1, 1}, {16, 1, 1, 0}, 0, {1, 1}, {-1, -1}},
    {ADD, 2, 4, 0, 0, 0, {6, 5, 3, 2}, {4, 40}, {1, 1, 1, 1}, {1, 2, 1, 0}, 1, {0, 0}, {0, 0}},
};
const unsigned DIGESTS[] = {0x719c085b, 0xd7cd8f2d, 0x76a41691, 0xb1ab4888, 0x0024acb3, 0x24eec0ab, 0x7a8338ce,
                            0x2f6e9efe, 0x428aa2cf, 0x28d30611, 0x32cda98f, 0x32cda98f, 0xe4e421a0, 0x90181070,
                            0x1968d72a, 0x7a031d72, 0x11236478, 0xe1d17c66, 0xa452fe20, 0xc21d0878, 0x61db8abe,
                            0xc58fc833, 0x7d92a70d, 0x08e5e480, 0x8adad64c, 0xa31fdabe, 0x1719649b, 0xb77693ff,
                            0x2132165b, 0x1ac4229a, 0xee7e35c4, 0xaad7b9a7};

struct Corner { int at[5]; bool is_im2col; short offsets[3]; };

#define COPY(before, list, after)                                                                               \
  asm volatile(before "[%1, {" list "}]" after ";" :: "r"(tile), "l"(&map), "r"(barrier), "r"(c.at[0]), "r"(c.at[1]), \
               "r"(c.at[2]), "r"(c.at[3]), "r"(c.at[4]), "h"(c.offsets[0]), "h"(c.offsets[1]), "h"(c.offsets[2]) : "memory")
#define MODE(n, list, load, store, offsets)                                                                                     \
  if (rank == n && action == LOAD)                                                                                              \
    COPY("cp.async.bulk.tensor." #n "d.shared::cluster.global" load ".mbarrier::complete_tx::bytes [%0], ", list, ", [%2]" offsets); \
  if (rank == n && action == STORE) COPY("cp.async.bulk.tensor." #n "d.global.shared::cta" store ".bulk_group ", list, ", [%0]"); \
  if (rank == n && action == ADD) COPY("cp.reduce.async.bulk.tensor." #n "d.global.shared::cta.add" store ".bulk_group ", list, ", [%0]");
#define TILES(n, list) MODE(n, list, "", "", "")
#define COLUMNS(n, list, offsets) MODE(n, list, ".im2col", ".im2col_no_offs", ", {" offsets "}")

__global__ void copy(const __grid_constant__ CUtensorMap map, Action action, int rank, Corner c, int offset, int bytes, unsigned char* out) {
  __shared__ alignas(1024) unsigned char memory[SHARED];
  __shared__ unsigned long long full;
  unsigned tile = __cvta_generic_to_shared(memory + offset), barrier = __cvta_generic_to_shared(&full), done = action != LOAD;
  for (int i = 0; i < SHARED; ++i) memory[i] = i * 2654435761u >> 13;
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" :: "r"(barrier), "r"(bytes) : "memory");
  if (c.is_im2col) {
    COLUMNS(3, "%3, %4, %5", "%8") COLUMNS(4, "%3, %4, %5, %6", "%8, %9") COLUMNS(5, "%3, %4, %5, %6, %7", "%8, %9, %10")
  } else {
    TILES(1, "%3") TILES(2, "%3, %4") TILES(3, "%3, %4, %5") TILES(4, "%3, %4, %5, %6") TILES(5, "%3, %4, %5, %6, %7")
  }
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
  for (int tries = 0; !done && tries < 100000; ++tries)
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(barrier) : "memory");
  for (int i = 0; i < SHARED; ++i) out[i] = memory[i];
  out[SHARED - 1] = done;
}

int main(int count, char** arguments) {
  int index = 0, wrong = 0;
  PFN_cuTensorMapEncodeTiled_v12000 encode;
  PFN_cuTensorMapEncodeIm2col_v12000 encode_im2col;
  cudaDriverEntryPointQueryResult found;
  unsigned char* memory;
  FILE* file = count > 1 ? fopen(arguments[1], "wb") : nullptr;
  CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", (void**)&encode, 12000, cudaEnableDefault, &found));
  CHECK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeIm2col", (void**)&encode_im2col, 12000, cudaEnableDefault, &found));
  CHECK(cudaMalloc(&memory, GLOBAL + SHARED));
  for (const Case& one : CASES) {
    std::vector<unsigned char> host(GLOBAL + SHARED);
    for (unsigned i = 0; i < GLOBAL; ++i) host[i] = (i * i + 7 * i) * 2246822519u >> 17;
    CHECK(cudaMemcpy(memory, host.data(), host.size(), cudaMemcpyHostToDevice));
    int rank = one.sizes.size(), channels = one.interleave ? rank - 2 : 0, rows = 1;
    cuuint64_t strides[5], stride = one.interleave ? 8 << one.interleave : one.element_bytes, align = one.interleave == 2 ? 32 : 16;
    int row_bytes = one.interleave ? stride : stride * one.box[0];
    Corner corner = {{}, !one.lower.empty()};
    for (int axis = 0; axis < rank; ++axis) {
      strides[axis] = stride = (stride * one.sizes[axis] + 31) / align * align;
      if (axis != channels && !corner.is_im2col) rows *= (one.box[axis] + one.steps[axis] - 1) / one.steps[axis];
      corner.at[axis] = one.corner[axis];
    }
    std::copy(one.offsets.begin(), one.offsets.end(), corner.offsets);
    int bytes = row_bytes * (corner.is_im2col ? one.box[1] : rows);
    CUtensorMap map;
    auto [type, interleave, swizzle] = std::tuple(CUtensorMapDataType(one.type), CUtensorMapInterleave(one.interleave), CUtensorMapSwizzle(one.swizzle));
    auto [promotion, fill] = std::tuple(CU_TENSOR_MAP_L2_PROMOTION_NONE, CUtensorMapFloatOOBfill(one.fill));
    CHECK(corner.is_im2col ? encode_im2col(&map, type, rank, memory, one.sizes.data(), strides, one.lower.data(), one.upper.data(), one.box[0],
                                           one.box[1], one.steps.data(), interleave, swizzle, promotion, fill)
                           : encode(&map, type, rank, memory, one.sizes.data(), strides, one.box.data(), one.steps.data(), interleave, swizzle, promotion, fill));
    copy<<<1, 1>>>(map, one.action, rank, corner, one.offset, bytes, memory + GLOBAL);
    CHECK(cudaMemcpy(host.data(), memory, host.size(), cudaMemcpyDeviceToHost));
    unsigned digest = 0;
    for (unsigned char byte : host) digest = (digest ^ byte) * 16777619;
    if (file) printf("%#010x, ", digest), fwrite(host.data(), 1, host.size(), file), fflush(file);
    else if (digest != DIGESTS[index]) printf("case %d differs\n", index), ++wrong;
    ++index;
  }
  puts(wrong ? "wrong" : "ok");
}
