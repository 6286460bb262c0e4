// expect: error 4 abstract
struct Shape { __device__ virtual int corners() = 0; };
__global__ void draw() {
    Shape shape;
}
