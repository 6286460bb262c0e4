// about: a literal operator is called without its name.
// expect: error 4 literal operator
__device__ int operator""_lanes(unsigned long long count) { return count * 32; }
int main() { return 2_lanes; }
