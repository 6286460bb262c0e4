// expect: error 6 bypasses
struct Lock { __device__ Lock() {} __device__ ~Lock() {} };
__global__ void choose(int key) {
    switch (key) {
    case 0: Lock lock;
    case 1: break;
    }
}
