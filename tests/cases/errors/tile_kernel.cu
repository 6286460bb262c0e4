// about: a kernel of the tile API is refused, not left out.
// flags:
// expect: error 4 tile API
__tile_global__ void kernel(float* x) { *x = 1; }
int main() {}
