// about: an error in device code has the line that #line gives it.
// expect: error 700 undeclared
#line 700
__global__ void kernel() { missing(); }
