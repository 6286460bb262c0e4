__device__ int twice(int);
struct Base {
  __device__ virtual int first();
  __device__ virtual int second();
};
