// flags: -std=c++20
// expect: error 5 consteval
consteval int square(int value) { return value * value; }
__global__ void apply(int *value) {
    *value = square(*value);
}
