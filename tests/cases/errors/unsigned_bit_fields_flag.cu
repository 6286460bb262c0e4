// about: a flag that changes the sign of plain bit-fields is not ignored.
// flags: -Xcompiler -funsigned-bitfields
// expect: error 4 -funsigned-bitfields
struct Flags { int level : 3; };
__global__ void read(Flags flags, int* out) { *out = flags.level; }
