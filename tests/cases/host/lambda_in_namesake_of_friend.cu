// about: a device lambda has the rights of its own host function, not those of an overload.
// flags: -std=c++17
// expect: error 6 private
class Secret { static constexpr int value = 5; friend void run(int); };
template <class F> __global__ void call(F f) { f(); }
void run(double) { call<<<1, 1>>>([] __device__ () -> int { return Secret::value; }); }
