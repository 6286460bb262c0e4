// Calls a functor in a kernel of one thread, and gives its result.
__managed__ int result;
template <class F> __global__ void call(F f) { result = f(); }
template <class F> int on_device(F f) {
  call<<<1, 1>>>(f);
  cudaDeviceSynchronize();
  return result;
}
