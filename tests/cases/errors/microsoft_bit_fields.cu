// expect: error 2 bit-field
struct __attribute__((ms_struct, packed)) Flags { char low : 2; int high : 2; };
__global__ void kernel(Flags* flags) { flags->high = 1; }
