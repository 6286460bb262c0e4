// about: braced arguments that g++ finds ambiguous and nvcc does not, and arithmetic on a pointer to void.
// flags: -std=c++17
// expect: compiles
struct Raw { short x, y; };
struct Half {
  Half() = default;
  __device__ Half& operator=(const Half&&) { return *this; }
  __device__ Half& operator=(const Half&) { return *this; }
  __device__ Half& operator=(const Raw&) { return *this; }
};
struct Scale {
  struct Parameters { __device__ Parameters(float, float) {} };
  __device__ explicit Scale(const Parameters&) {}
  __device__ explicit Scale(float, float) {}
};

__global__ void kernel(Half* half, void** bytes) {
  *half = {};
  Scale scale({1.0f, 2.0f});
  *bytes = *bytes + 4;
}
