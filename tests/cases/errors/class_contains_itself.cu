// expect: error 3 complete
__global__ void nest() {
    struct Nest { Nest inner; } nest{};
}
