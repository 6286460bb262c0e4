// expect: compiles
// The friend that a local class declares is a class of its function.
__global__ void kernel(int* out) {
  class Safe {
    friend class Opener;
    int secret = 3;
  };
  class Opener {
   public:
    __device__ int open() { return Safe().secret; }
  };
  *out = Opener().open();
}
