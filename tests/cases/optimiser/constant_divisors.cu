// expect: compiles
// ptx-lacks: div.
// ptx-lacks: rem.
__global__ void kernel(int* a, unsigned* b, long* c, float* d) {
  *a = *a / 7 + *a % -8;
  *b = *b / 10 + *b % 7;
  *c = *c / 1000003;
  *d /= 4;
}
