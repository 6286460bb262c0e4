// flags: -std=c++20
// expect: error 5 does not satisfy 'sizeof(T) > 4'
template <class T> requires(sizeof(T) > 1) && (sizeof(T) > 4) __device__ void widen(T) {}
__global__ void call() {
    widen(1);
}
