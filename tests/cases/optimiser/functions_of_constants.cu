// expect: compiles
// ptx-has: 0d3E80000000000000
// ptx-has: 0d400921FB54442D18
// ptx-has: 0f40135D8E
// ptx-lacks: call
// ptx-lacks: approx
// The bits are those in nvcc's PTX.
__global__ void constants(double* wide, float* narrow) {
  wide[0] = pow(0.5, 23.0), wide[2] = acos(-1.0), wide[4] = exp(log(10.0));
  narrow[0] = logf(10.0f), narrow[2] = powf(1.7f, 2.3f);
}
