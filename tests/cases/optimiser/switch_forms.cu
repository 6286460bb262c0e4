// expect: compiles
// ptx-has: brx.idx
// ptx-has: ld.global.nc.f32
__global__ void constants(float* out) {
  float weight = 0;
  switch (threadIdx.x) {
    case 1: weight = 2; break;
    case 2: weight = 3.5f; break;
    case 3: weight = -1; break;
    case 5: weight = 8; break;
  }
  out[threadIdx.x] = weight;
}

#define CASE(n) case n: out[n] += n; break;
__global__ void dense(int* out, int key) {
  switch (key) { CASE(1) CASE(2) CASE(3) CASE(4) CASE(5) CASE(6) CASE(7) CASE(8) CASE(9) CASE(10) CASE(11) CASE(12) }
}
