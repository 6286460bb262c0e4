// about: misuse of the runtime gives the codes that it gave on an H100, and a kernel's failure sticks.
// flags: -std=c++17
// expect: run
#include <cstdio>

static int failures;
#define EXPECT(code, call) do { if (cudaError_t e_ = (call); e_ != code) ++failures, printf("line %d: %s\n", __LINE__, cudaGetErrorName(e_)); } while (0)
#define OK(call) EXPECT(cudaSuccess, call)
#define LAUNCH(code, ...) do { cudaGetLastError(); __VA_ARGS__; EXPECT(code, cudaGetLastError()); } while (0)
#define HOLDS(test) do { if (!(test)) ++failures, printf("line %d: %s\n", __LINE__, #test); } while (0)

constexpr cudaError_t BAD_SHAPE = CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
constexpr cudaError_t NO_KERNEL = CUDART_VERSION >= 12000 ? cudaErrorInvalidResourceHandle : cudaErrorInvalidDeviceFunction;

__device__ int table[4] = {1, 2, 3, 4};
__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void add(int* value, int amount) { *value += amount; }
__global__ void fail() { __trap(); }

static void memory() {
  char host[64] = {}, *device, *pinned, *managed;
  void* other;
  OK(cudaMalloc(&device, 1024));
  OK(cudaMallocHost(&pinned, 64));
  OK(cudaMallocManaged(&managed, 64));
  EXPECT(cudaErrorMemoryAllocation, cudaMalloc(&other, size_t(1) << 50));
  EXPECT(cudaErrorMemoryAllocation, cudaPeekAtLastError());
  EXPECT(cudaErrorMemoryAllocation, cudaGetLastError());
  OK(cudaGetLastError());
  EXPECT(cudaErrorInvalidValue, cudaMalloc((void**)nullptr, 8));
  OK(cudaMalloc(&other, 0));
  HOLDS(other == nullptr);
  OK(cudaFree(nullptr));
  EXPECT(cudaErrorInvalidValue, cudaFree(host));
  EXPECT(cudaErrorInvalidValue, cudaFree(device + 512));
  EXPECT(cudaErrorInvalidValue, cudaFree(pinned));
  EXPECT(cudaErrorInvalidValue, cudaFreeHost(device));
  EXPECT(cudaErrorInvalidValue, cudaMemcpy(device + 1000, host, 64, cudaMemcpyHostToDevice));
  EXPECT(cudaErrorInvalidValue, cudaMemcpy(host, device + 1000, 64, cudaMemcpyDeviceToHost));
  EXPECT(cudaErrorInvalidValue, cudaMemcpy(nullptr, host, 8, cudaMemcpyHostToDevice));
  EXPECT(cudaErrorInvalidValue, cudaMemcpy(host, device, 8, cudaMemcpyHostToDevice));
  EXPECT(cudaErrorInvalidValue, cudaMemcpy(device, host, 8, cudaMemcpyDeviceToHost));
  EXPECT(cudaErrorInvalidValue, cudaMemcpy(device, host, 8, cudaMemcpyDeviceToDevice));
  OK(cudaMemcpy(device, device + 512, 8, cudaMemcpyHostToDevice));
  OK(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyDefault));
  EXPECT(cudaErrorInvalidMemcpyDirection, cudaMemcpy(device, host, 8, cudaMemcpyKind(7)));
  EXPECT(cudaErrorInvalidPitchValue, cudaMemcpy2D(device, 8, host, 16, 16, 2, cudaMemcpyHostToDevice));
  EXPECT(cudaErrorInvalidValue, cudaMemset(device, 0, 1025));
  EXPECT(cudaErrorInvalidValue, cudaMemset(host, 0, 8));
  OK(cudaMemset(pinned, 0, 8));
  EXPECT(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(host, host, 4));
  EXPECT(cudaErrorInvalidValue, cudaMemcpyToSymbol(table, host, 16, 4));
  EXPECT(cudaErrorInvalidMemcpyDirection, cudaMemcpyToSymbol(table, host, 4, 0, cudaMemcpyDeviceToHost));
  EXPECT(cudaErrorInvalidValue, cudaHostGetDevicePointer(&other, host, 0));
  EXPECT(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(host));
  OK(cudaHostRegister(host, sizeof host, 0));
  EXPECT(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(host, sizeof host, 0));
  OK(cudaHostUnregister(host));
  cudaPointerAttributes about;
  OK(cudaPointerGetAttributes(&about, host));
  HOLDS(about.type == cudaMemoryTypeUnregistered && !about.devicePointer && about.device == -2);
  OK(cudaPointerGetAttributes(&about, device + 8));
  HOLDS(about.type == cudaMemoryTypeDevice && about.devicePointer == device + 8 && !about.hostPointer);
  OK(cudaPointerGetAttributes(&about, pinned));
  HOLDS(about.type == cudaMemoryTypeHost && about.hostPointer == pinned);
  OK(cudaPointerGetAttributes(&about, managed));
  HOLDS(about.type == cudaMemoryTypeManaged && about.hostPointer == managed);
  OK(cudaFree(device));
  EXPECT(cudaErrorInvalidValue, cudaFree(device));
}

static void launches() {
  LAUNCH(BAD_SHAPE, nothing<<<0, 1>>>());
  LAUNCH(BAD_SHAPE, nothing<<<1, 0>>>());
  LAUNCH(BAD_SHAPE, nothing<<<1, 1025>>>());
  LAUNCH(BAD_SHAPE, nothing<<<1, dim3(1, 1, 65)>>>());
  LAUNCH(BAD_SHAPE, nothing<<<dim3(1, 65536), 1>>>());
  EXPECT(BAD_SHAPE, cudaLaunchKernel((void*)nothing, 1, 1025, nullptr));
  LAUNCH(cudaErrorInvalidValue, bounded<<<1, 65>>>());
  LAUNCH(cudaErrorInvalidValue, nothing<<<1, 1, 49153>>>());
  OK(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
  LAUNCH(cudaSuccess, nothing<<<1, 1, 100000>>>());
  EXPECT(cudaErrorInvalidValue, cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 300000));
  EXPECT(NO_KERNEL, cudaLaunchKernel((void*)memory, 1, 1, nullptr));
  EXPECT(cudaErrorCooperativeLaunchTooLarge, cudaLaunchCooperativeKernel((void*)nothing, 100000, 32, nullptr));
  int blocks;
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 200, 0));
  HOLDS(blocks == 9);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 32, 46000));
  HOLDS(blocks == 4);
  cudaFuncAttributes about;
  OK(cudaFuncGetAttributes(&about, bounded));
  HOLDS(about.maxThreadsPerBlock == 64 && about.sharedSizeBytes == 0 && about.maxDynamicSharedSizeBytes == 49152);
}

static void devices() {
  int value;
  cudaDeviceProp p;
  EXPECT(cudaErrorInvalidDevice, cudaSetDevice(99));
  EXPECT(cudaErrorInvalidDevice, cudaGetDeviceProperties(&p, -1));
  EXPECT(cudaErrorInvalidValue, cudaDeviceGetAttribute(&value, cudaDeviceAttr(9999), 0));
  OK(cudaGetDeviceProperties(&p, 0));
  HOLDS(p.major == 9 && p.minor == 0 && p.warpSize == 32 && p.maxGridSize[2] == 65535 && p.totalConstMem == 65536);
  HOLDS(p.textureAlignment == 512 && p.texturePitchAlignment == 32 && p.maxTexture2D[1] == 65536 && p.surfaceAlignment == 512);
  HOLDS(p.maxThreadsPerMultiProcessor == 2048 && p.sharedMemPerMultiprocessor == 233472 && p.managedMemory && p.cooperativeLaunch);
  HOLDS(p.sharedMemPerBlockOptin == 232448 && p.maxBlocksPerMultiProcessor == 32 && p.reservedSharedMemPerBlock == 1024);
}

static void streams_and_graphs() {
  cudaStream_t first, second;
  cudaEvent_t timed, untimed;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaStreamCaptureStatus status;
  float time;
  int* sum;
  OK(cudaMallocManaged(&sum, sizeof *sum));
  OK(cudaStreamCreate(&first));
  OK(cudaStreamCreate(&second));
  OK(cudaEventCreate(&timed));
  OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  EXPECT(cudaErrorInvalidResourceHandle, cudaStreamDestroy(nullptr));
  EXPECT(cudaErrorInvalidResourceHandle, cudaEventRecord(nullptr));
  OK(cudaEventQuery(timed));
  EXPECT(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&time, timed, timed));
  OK(cudaEventRecord(untimed));
  OK(cudaDeviceSynchronize());
  EXPECT(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&time, untimed, untimed));
  EXPECT(cudaErrorStreamCaptureUnsupported, cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  EXPECT(cudaErrorIllegalState, cudaStreamEndCapture(first, &graph));

  *sum = 0;
  OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  EXPECT(cudaErrorIllegalState, cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  add<<<1, 1, 0, first>>>(sum, 1);
  OK(cudaEventRecord(untimed, first));
  OK(cudaStreamWaitEvent(second, untimed));
  OK(cudaStreamIsCapturing(second, &status));
  HOLDS(status == cudaStreamCaptureStatusActive);
  add<<<1, 1, 0, second>>>(sum, 10);
  OK(cudaEventRecord(untimed, second));
  OK(cudaStreamWaitEvent(first, untimed));
  OK(cudaStreamEndCapture(first, &graph));
  size_t nodes;
  OK(cudaGraphGetNodes(graph, nullptr, &nodes));
  OK(cudaGraphInstantiateWithFlags(&replay, graph, 0));
  HOLDS(nodes == 2 && *sum == 0);
  for (int i = 0; i < 3; ++i) OK(cudaGraphLaunch(replay, second));
  OK(cudaStreamSynchronize(second));
  HOLDS(*sum == 33);

  OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  EXPECT(cudaErrorStreamCaptureUnsupported, cudaStreamSynchronize(first));
  EXPECT(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(first, &graph));
  OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  EXPECT(cudaErrorStreamCaptureUnsupported, cudaDeviceSynchronize());
  EXPECT(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(first, &graph));
  OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  EXPECT(cudaErrorStreamCaptureImplicit, cudaMemcpy(sum, &time, 4, cudaMemcpyHostToDevice));
  EXPECT(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(first, &graph));
  OK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  OK(cudaEventRecord(untimed, first));
  OK(cudaStreamWaitEvent(second, untimed));
  add<<<1, 1, 0, second>>>(sum, 10);
  EXPECT(cudaErrorStreamCaptureUnjoined, cudaStreamEndCapture(first, &graph));
}

static void textures() {
  cudaArray_t array;
  cudaChannelFormatDesc three = {8, 8, 8, 0, cudaChannelFormatKindUnsigned}, whole = cudaCreateChannelDesc<int>();
  EXPECT(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&array, &three, 4, 4));
  EXPECT(cudaErrorInvalidValue, cudaMalloc3DArray(&array, &whole, {4, 5, 6}, cudaArrayCubemap));
  OK(cudaMallocArray(&array, &whole, 4, 4));
  int host[32];
  EXPECT(cudaErrorInvalidValue, cudaMemcpy2DToArray(array, 0, 1, host, 16, 16, 4, cudaMemcpyHostToDevice));
  cudaResourceDesc resource = {cudaResourceTypeArray};
  resource.res.array.array = array;
  cudaTextureDesc how = {};
  cudaTextureObject_t texture;
  cudaSurfaceObject_t surface;
  how.filterMode = cudaFilterModeLinear;
  EXPECT(cudaErrorInvalidFilterSetting, cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  how = {};
  how.readMode = cudaReadModeNormalizedFloat;
  EXPECT(cudaErrorInvalidNormSetting, cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  OK(cudaCreateSurfaceObject(&surface, &resource));
  char* memory;
  OK(cudaMalloc(&memory, 4096));
  how = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {memory + 4, whole, 64};
  EXPECT(cudaErrorInvalidValue, cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  resource.res.linear.devPtr = memory + 32;
  EXPECT(cudaErrorInvalidValue, cudaCreateTextureObject(&texture, &resource, &how, nullptr));
}

static void sticky() {
  int value, *memory;
  LAUNCH(cudaSuccess, fail<<<1, 1>>>());
  EXPECT(cudaErrorLaunchFailure, cudaDeviceSynchronize());
  EXPECT(cudaErrorLaunchFailure, cudaGetLastError());
  OK(cudaGetLastError());
  EXPECT(cudaErrorLaunchFailure, cudaMalloc(&memory, 4));
  EXPECT(cudaErrorLaunchFailure, cudaStreamSynchronize(nullptr));
  LAUNCH(cudaErrorLaunchFailure, nothing<<<1, 1>>>());
  OK(cudaGetDevice(&value));
}

int main() {
  setvbuf(stdout, nullptr, _IONBF, 0);
  memory();
  launches();
  devices();
  textures();
  streams_and_graphs();
  sticky();
  if (!failures) puts("ok");
  return failures != 0;
}
