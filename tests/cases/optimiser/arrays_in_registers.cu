// expect: compiles
// ptx-lacks: .local
// ptx-lacks: call
struct Pair { float first; int second; };
union Bits { float4 vector; unsigned char bytes[16]; };
template <class T> __device__ const T& larger(const T& a, const T& b) { return a < b ? b : a; }
__device__ Pair swapped(Pair pair) { return {float(pair.second), int(pair.first)}; }

__global__ void kernel(const float4* in, float* out, int count) {
  float window[8] = {};
  for (int step = 0; step < count; step++) {
    Bits bits = {in[step]};
    for (int i = 0; i < 7; i++) window[i] = window[i + 1];
    window[7] = swapped({bits.vector.x, bits.bytes[5]}).first;
    float peak = 0;
    for (float value : window) peak = larger(larger(peak, value), out[step]);
    out[step] = peak;
  }
}
