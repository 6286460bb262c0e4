// about: line tables name the file and line that #line gives.
// flags: -lineinfo
// expect: compiles
// ptx-has: scanner.l"
// ptx-has: .loc 1 700
#line 700 "scanner.l"
__global__ void kernel(int* out) { *out = 1; }
