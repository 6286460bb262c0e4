// about: a pointer from __builtin_assume_aligned is read in one piece, and only that pointer.
// flags:
// expect: compiles
// ptx-has: ld.global.v4.f32
// ptx-lacks: .v2.
__global__ void kernel(float* in, float* other, float* out) {
  float* row = (float*)__builtin_assume_aligned(in + 4 * threadIdx.x, 16);
  out[0] = row[0] + row[1] + row[2] + row[3];
  if (threadIdx.y) out[2] = *(float*)__builtin_assume_aligned(other, 8);
  out[4] = other[0] + other[1];
}
