// flags: -Xcompiler -fexec-charset=ISO-8859-1
// expect: error 3 cannot be converted
__global__ void kernel(char *out) { *out = "\u20ac"[0]; }
