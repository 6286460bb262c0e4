// about: a pragma about deprecated functions hides no call across sides.
// flags:
// expect: error 8 __device__
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
template <class T> __device__ int lane(T) { return 0; }
template <> __device__ int lane(int) { return 1; }

constexpr int ask(bool now) { return now ? lane(0) : 0; }
int main() {}
