// about: --use_fast_math approximates, flushes and fuses.
// flags: --use_fast_math
// expect: compiles
// ptx-has: sin.approx.ftz.f32
// ptx-has: div.approx.ftz.f32
// ptx-has: sqrt.approx.ftz.f32
// ptx-has: ex2.approx.ftz.f32
// ptx-lacks: div.rn.f32
#include <cmath>
__global__ void kernel(float* x) { x[0] = std::sin(x[1]) / x[2], x[3] = sqrtf(x[4]) * expf(x[5]); }
