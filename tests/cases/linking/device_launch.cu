// about: a launch from a kernel goes through the device runtime.
// flags: -rdc=true
// expect: compiles
// ptx-has: __cudaCDP2GetParameterBufferV2
// ptx-has: __cudaCDP2LaunchDeviceV2
// ptx-has: .entry _Z5childIdEvcT_
template <class T> __global__ void child(char, T) {}
__global__ void parent() { child<<<2, dim3(4, 2), 0, cudaStreamFireAndForget>>>('x', 1.5); }
