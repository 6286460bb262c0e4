// about: the runtime accepts and refuses the same flags, sizes, handles and launches as on an H100, with the same codes.
// flags: -std=c++17 -w -ldl
// expect: run
#include "table.h"

__device__ int table[4];
__constant__ int constants[8];
__global__ void nothing() {}
__global__ void two(char, double) {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void __cluster_dims__(2, 1, 1) paired() {}
__global__ void __cluster_dims__() clustered() {}
__global__ void take(void** out) { *out = malloc(16); }
__global__ void say() { if (threadIdx.x == 5) printf("never"); }
__global__ void fail() { __trap(); }

#define BITS (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 32, 64, 128, 256, 1 << 16)
static char own[1 << 16];
static void *p, *q, *device, *pinned, *managed;
static int number, other;
static unsigned flags;
static size_t size, pitch;
static cudaStream_t stream;
static cudaEvent_t event;
static cudaArray_t array;
static cudaChannelFormatDesc bytes = {8, 0, 0, 0, cudaChannelFormatKindUnsigned};

static void allocate() { cudaMalloc(&device, 4096), cudaMallocHost(&pinned, 4096), cudaMallocManaged(&managed, 4096); }
static void* kind(int x) {
  void* kinds[] = {nullptr, own, device, pinned, managed, (char*)device + 8, (char*)pinned + 8, (char*)managed + 8};
  return kinds[x];
}

static void allocation() {
  allocate();
  EACH(BITS, cudaMallocManaged(&p, 64, x));
  EACH(BITS, THEN(cudaHostAlloc(&p, 64, x), THEN(cudaHostGetFlags(&flags, p), flags)));
  EACH((0, 1, 2, 3, 8, 16, 32, 256), THEN(cudaHostRegister(own, 4096, x), cudaHostUnregister(own)));
  ROW(THEN(cudaMallocManaged(&(p = own), 0), p == nullptr));
  ROW(THEN(cudaMallocHost(&(p = own), 0), p == nullptr));
  ROW(THEN(cudaMallocAsync(&(p = own), 0, 0), p == nullptr));
  EACH((0, 1, 512, 513), THEN(cudaMallocPitch(&p, &pitch, x, 2), pitch));
  ROW(THEN(cudaMallocPitch(&(p = own), &pitch, 8, 0), pitch + (p == nullptr)));
  ROW(cudaMallocPitch(&p, nullptr, 8, 8));
  EACH((1ll << 50, -1), cudaMalloc(&p, x));
  EACH((1ll << 50, -1), cudaMallocAsync(&p, x, 0));
  EACH((1ll << 50, -1), cudaMallocManaged(&p, x));
  ROW(cudaMallocHost((void**)nullptr, 8));
  UP_TO(7, THEN(cudaHostGetDevicePointer(&p, kind(x), 0), p == kind(x)));
  UP_TO(7, THEN(cudaHostGetFlags(&flags, kind(x)), flags));
  UP_TO(7, THEN(cudaHostRegister(kind(x), 64, 0), cudaHostUnregister(kind(x))));
  UP_TO(7, cudaHostUnregister(kind(x)));
  ROW(cudaHostRegister(own, 0, 0));
  cudaHostRegister(own, 8192, 0);
  ROW(cudaHostRegister(own + 4096, 8192, 0));
  ROW(cudaHostUnregister(own + 64));
  ROW(cudaFreeHost(own));
  ROW(cudaMemcpy(device, own + 8000, 400, cudaMemcpyHostToDevice));
  cudaHostUnregister(own);
  cudaPointerAttributes about;
  UP_TO(7, THEN(cudaPointerGetAttributes(&about, kind(x)), 100 * about.type + 10 * !!about.hostPointer + !!about.devicePointer));
  UP_TO(7, (allocate(), cudaFree(kind(x))));
  UP_TO(7, (allocate(), cudaFreeHost(kind(x))));
  UP_TO(7, (allocate(), cudaFreeAsync(kind(x), 0)));
  ROW((cudaMallocAsync(&p, 64, 0), cudaFree(p)));
  ROW((cudaMallocAsync(&p, 64, 0), cudaFreeAsync(p, 0), cudaFreeAsync(p, 0)));
  ROW((cudaGetSymbolAddress(&p, table), cudaFree(p)));
}

static void advice() {
  allocate();
  cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0}, host = {cudaMemLocationTypeHost, 0};
  UP_TO(7, cudaMemPrefetchAsync(kind(x), 64, gpu, 0));
  EACH((0, 4096, 1 << 22), cudaMemPrefetchAsync(managed, x, gpu, 0));
  EACH((-2, -1, 0, 99), cudaMemPrefetchAsync(managed, 64, {cudaMemLocationTypeDevice, int(x)}, 0));
  EACH((0, 1, 2, 3, 4, 9), cudaMemPrefetchAsync(managed, 64, {cudaMemLocationType(x), 0}, 0));
  ROW(cudaMemPrefetchAsync(managed, 64, gpu, 1));
  UP_TO(7, cudaMemAdvise(kind(x), 64, cudaMemAdviseSetReadMostly, gpu));
  UP_TO(7, cudaMemAdvise(managed, 64, cudaMemoryAdvise(x), gpu));
  UP_TO(7, cudaMemAdvise(managed, 64, cudaMemoryAdvise(x), {cudaMemLocationTypeDevice, 99}));
  ROW(cudaMemAdvise(managed, 0, cudaMemAdviseSetReadMostly, gpu));
  allocate();
  auto range = [](int x) { return THEN(cudaMemRangeGetAttribute(&number, 4, cudaMemRangeAttribute(x), managed, 4096), number + 10); };
  UP_TO(9, range(x));
  for (int advice : {1, 3, 5}) cudaMemAdvise(managed, 4096, cudaMemoryAdvise(advice), gpu);
  cudaMemPrefetchAsync(managed, 4096, host, 0), cudaDeviceSynchronize();
  UP_TO(9, range(x));
  ROW(cudaMemRangeGetAttribute(own, 8, cudaMemRangeAttributeReadMostly, managed, 4096));
  ROW(cudaMemRangeGetAttribute(own, 4, cudaMemRangeAttributeReadMostly, device, 4096));
  cudaStreamCreate(&stream);
  UP_TO(7, cudaStreamAttachMemAsync(stream, kind(x), 0, cudaMemAttachGlobal));
}

static void copies() {
  allocate();
  for (int direction = 0; direction <= 4; ++direction) {
    UP_TO(24, cudaMemcpy(kind(x / 5), kind(x % 5), 8, cudaMemcpyKind(direction)));
  }
  UP_TO(4, cudaMemset(kind(x), 0, 8));
  UP_TO(4, cudaMemset(kind(x), 0, 0));
  ROW(cudaMemcpy(device, own, 0, cudaMemcpyKind(9)));
  EACH((0, 8, 16, 4096, 1ll << 32), cudaMemcpy2D(device, x, own, 16, 16, 2, cudaMemcpyHostToDevice));
  EACH((0, 8, 16, 1ll << 32), cudaMemcpy2D(device, x, own, 16, 16, 1, cudaMemcpyHostToDevice));
  EACH((0, 8, 16, 4096), cudaMemset2D(device, x, 0, 16, 2));
  EACH((0, 8, 16), cudaMemset2D(device, x, 0, 16, 1));
  UP_TO(5, cudaMemcpyToSymbol(table, device, 8, 0, cudaMemcpyKind(x)));
  UP_TO(5, cudaMemcpyFromSymbol(device, table, 8, 0, cudaMemcpyKind(x)));
  EACH((0, 16, 17), cudaMemcpyToSymbol(table, own, 0, x));
  ROW(cudaGetSymbolAddress(&p, (void*)nothing));
  ROW(cudaGetSymbolSize(&size, (const void*)nullptr));
  EACH((-1, 0, 1), cudaMemcpyPeer(device, x, (char*)device + 64, 0, 8));
  cudaMemcpy3DParms copy = {};
  ROW(cudaMemcpy3D(&copy));
  ROW(cudaMemcpy3D(nullptr));
  copy.srcPtr = {own, 16, 16, 4}, copy.dstPtr = {device, 16, 16, 4}, copy.kind = cudaMemcpyDefault;
  EACH((0, 16, 17), (copy.extent = {size_t(x), 4, 2}, cudaMemcpy3D(&copy)));
  EACH((4, 5), (copy.extent = {16, size_t(x), 2}, cudaMemcpy3D(&copy)));
  EACH((4, 5), (copy.extent = {16, size_t(x), 1}, cudaMemcpy3D(&copy)));
  EACH((8, 9), (copy.extent = {8, 4, 2}, copy.dstPos.x = x, cudaMemcpy3D(&copy)));
  EACH((4, 5), cudaMemset3D({device, 16, 16, 4}, 0, {16, size_t(x), 2}));
}

static void arrays() {
  auto make = [](size_t w, size_t h, size_t d, unsigned flags) {
    return THEN(cudaMalloc3DArray(&array, &bytes, {w, h, d}, flags), cudaFreeArray(array));
  };
  EACH((0, 131072, 131073), make(x, 0, 0, 0));
  EACH((0, 131072, 131073), make(x, 2, 0, 0));
  EACH((65536, 65537), make(2, x, 0, 0));
  EACH((16384, 16385, 32768, 32769), make(2, 2, x, 0));
  EACH((16384, 16385), make(x, 2, 2, 0));
  EACH((0, 2048, 2049), make(2, 2, x, cudaArrayLayered));
  EACH((32768, 32769), make(x, 0, 2, cudaArrayLayered));
  EACH((32768, 32769), make(x, 2, 0, cudaArrayTextureGather));
  EACH((0, 1, 2, 3, 4, 8, 10, 256, 1 << 16), make(4, 4, 0, x));
  EACH((0, 1, 2, 3, 4, 5, 8, 256, 1 << 16), make(4, 4, 6, x));
  EACH((0, 1, 2, 4, 8, 256), cudaMallocArray(&array, &bytes, 4, 4, x));
  ROW(cudaMallocArray(&array, nullptr, 4, 4));
  cudaMipmappedArray_t levels;
  EACH((0, 1, 3, 9), THEN(cudaMallocMipmappedArray(&levels, &bytes, {4, 4, 0}, x), cudaGetMipmappedArrayLevel(&array, levels, 2)));
  ROW(cudaGetChannelDesc(&bytes, nullptr));
  ROW(cudaDestroyTextureObject(0));
  cudaMallocArray(&array, &bytes, 4, 4);
  cudaResourceDesc resource = {cudaResourceTypeArray};
  resource.res.array.array = array;
  cudaTextureDesc how = {};
  cudaTextureObject_t texture;
  ROW(cudaCreateTextureObject(&texture, &resource, nullptr, nullptr));
  UP_TO(4, (how = {}, how.addressMode[0] = cudaTextureAddressMode(x), cudaCreateTextureObject(&texture, &resource, &how, nullptr)));
}

static void devices() {
  EACH(BITS, THEN(cudaSetDeviceFlags(x), THEN(cudaGetDeviceFlags(&flags), flags)));
  EACH((-1, 0, 1), cudaSetDevice(x));
  EACH((0, 1, 2), cudaInitDevice(0, 0, x));
  EACH((0, 1, 2, 4, 5, 6, 7, 99), THEN(cudaDeviceGetLimit(&size, cudaLimit(x)), x == 1 || size));
  ROW(cudaDeviceGetLimit(&size, cudaLimitDevRuntimeSyncDepth));
  auto limit = [](int which, size_t value) { return THEN(cudaDeviceSetLimit(cudaLimit(which), value), THEN(cudaDeviceGetLimit(&size, cudaLimit(which)), size)); };
  EACH((0, 1, 17, 1000, 4096, 524288, 1 << 20), limit(0, x));
  EACH((0, 1, 5000000, 1 << 24), limit(2, x));
  EACH((1, 24, 25), limit(3, x));
  EACH((1, 4096), limit(4, x));
  EACH((0, 32, 33, 128, 129), limit(5, x));
  ROW(limit(99, 0));
  cudaMalloc(&p, 8);
  ROW((say<<<1, 1>>>(), cudaDeviceSynchronize(), cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 24)));
  ROW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 25));
  ROW((take<<<1, 1>>>((void**)p), cudaDeviceSynchronize(), cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 26)));
  ROW((cudaDeviceReset(), cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 26)));
  ROW(THEN(cudaDeviceGetLimit(&size, cudaLimitStackSize), size));
  UP_TO(4, cudaDeviceSetCacheConfig(cudaFuncCache(x)));
  UP_TO(3, cudaDeviceSetSharedMemConfig(cudaSharedMemConfig(x)));
  EACH((0, 1, 147, 200, -1), cudaDeviceGetAttribute(&number, cudaDeviceAttr(x), 0));
  EACH((0, 1), THEN(cudaDeviceCanAccessPeer(&number, 0, x), number));
  EACH((0, 1), cudaDeviceEnablePeerAccess(x, 0));
  EACH((0, 1), cudaDeviceDisablePeerAccess(x));
  EACH((0, 1), cudaDeviceGetP2PAttribute(&number, cudaDevP2PAttrAccessSupported, 0, x));
  EACH((-1, 0, 5, 13), cudaDeviceGetPCIBusId(own, x, 0));
  ROW(THEN(cudaDeviceGetByPCIBusId(&number, own), number));
  ROW(cudaDeviceGetByPCIBusId(&number, "not an address"));
  ROW(cudaDeviceGetByPCIBusId(&number, "0abc:77:1f.0"));
  ROW(cudaChooseDevice(&number, nullptr));
  ROW(cudaGetDeviceCount(nullptr));
  ROW(cudaGetDeviceProperties(nullptr, 0));
  EACH((0, 5), (number = x, cudaSetValidDevices(&number, 1)));
  ROW(THEN(cudaDeviceGetStreamPriorityRange(&number, &other), number - other));
  ROW(cudaMemGetInfo(nullptr, nullptr));
  ROW((cudaSetDevice(9), cudaDeviceReset(), cudaGetLastError()));
}

static void streams() {
  EACH(BITS, cudaStreamCreateWithFlags(&stream, x));
  EACH((-9, -5, -1, 0, 3), THEN(cudaStreamCreateWithPriority(&stream, 0, x), THEN(cudaStreamGetPriority(stream, &number), 10 + number)));
  EACH(BITS, cudaEventCreateWithFlags(&event, x));
  UP_TO(2, cudaStreamDestroy(cudaStream_t(size_t(x))));
  UP_TO(2, THEN(cudaStreamGetFlags(cudaStream_t(size_t(x)), &flags), flags));
  cudaEventCreate(&event);
  UP_TO(2, cudaStreamWaitEvent(stream, event, x));
  UP_TO(2, cudaEventRecordWithFlags(event, stream, x));
  ROW(cudaStreamWaitEvent(stream, nullptr));
  ROW(cudaEventSynchronize(nullptr));
  ROW(cudaEventQuery(nullptr));
  ROW(cudaEventDestroy(nullptr));
  ROW((cudaDeviceSynchronize(), cudaEventElapsedTime(nullptr, event, event)));
  ROW(cudaLaunchHostFunc(stream, nullptr, nullptr));
  ROW(cudaStreamAddCallback(stream, nullptr, nullptr, 0));
  UP_TO(1, cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, x));
  ROW((cudaLaunchHostFunc(stream, [](void*) { number = cudaMalloc(&p, 8); }, nullptr), cudaStreamSynchronize(stream), number));
  ROW((cudaLaunchHostFunc(stream, [](void*) { number = cudaStreamQuery(0); }, nullptr), cudaStreamSynchronize(stream), number));
  ROW((cudaLaunchHostFunc(stream, [](void*) { number = cudaGetDevice(&other); }, nullptr), cudaStreamSynchronize(stream), number));
  cudaStreamAttrValue value = {};
  UP_TO(17, cudaStreamGetAttribute(stream, cudaStreamAttrID(x), &value));
  ROW(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(3)));
  cudaStreamCaptureMode mode = cudaStreamCaptureMode(3);
  ROW(cudaThreadExchangeStreamCaptureMode(&mode));
}

static void pools() {
  cudaMemPool_t pool, standard;
  cudaMemPoolProps properties = {};
  unsigned long long value;
  auto get = [&](int x) { return value = 0, THEN(cudaMemPoolGetAttribute(pool, cudaMemPoolAttr(x), &value), value); };
  ROW(cudaMemPoolCreate(&pool, &properties));
  properties.allocType = cudaMemAllocationTypePinned;
  UP_TO(4, (properties.location = {cudaMemLocationType(x), 0}, cudaMemPoolCreate(&pool, &properties)));
  EACH((9, 0), (properties.location = {cudaMemLocationTypeDevice, int(x)}, cudaMemPoolCreate(&pool, &properties)));
  UP_TO(9, get(x));
  ROW(cudaMallocFromPoolAsync(&p, 1000, pool, 0));
  UP_TO(9, get(x));
  ROW(cudaMallocFromPoolAsync(&q, 40 << 20, pool, 0));
  UP_TO(9, get(x));
  cudaFreeAsync(q, 0), cudaFreeAsync(p, 0);
  UP_TO(9, get(x));
  cudaDeviceSynchronize();
  UP_TO(9, get(x));
  UP_TO(9, (value = 1, cudaMemPoolSetAttribute(pool, cudaMemPoolAttr(x), &value)));
  UP_TO(9, (value = 0, cudaMemPoolSetAttribute(pool, cudaMemPoolAttr(x), &value)));
  UP_TO(9, get(x));
  value = ~0ull, cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &value);
  cudaMallocFromPoolAsync(&p, 1000, pool, 0), cudaFreeAsync(p, 0), cudaDeviceSynchronize();
  EACH((1 << 30, 0), THEN(cudaMemPoolTrimTo(pool, x), get(5)));
  cudaMemAccessFlags access;
  cudaMemAccessDesc wish = {properties.location};
  ROW(THEN(cudaMemPoolGetAccess(&access, pool, &properties.location), access));
  UP_TO(3, (wish.flags = cudaMemAccessFlags(x), cudaMemPoolSetAccess(pool, &wish, 1)));
  cudaDeviceGetDefaultMemPool(&standard, 0);
  ROW(cudaMemPoolDestroy(standard));
  ROW(cudaMemPoolDestroy(nullptr));
  ROW(cudaMallocFromPoolAsync(&p, 8, nullptr, 0));
  ROW(cudaDeviceGetDefaultMemPool(&standard, 9));
  ROW(cudaDeviceSetMemPool(0, nullptr));
  cudaMemPool_t current;
  ROW(THEN(cudaDeviceSetMemPool(0, pool), (cudaDeviceGetMemPool(&current, 0), current == pool)));
  ROW(THEN(cudaMemPoolDestroy(pool), (cudaDeviceGetMemPool(&current, 0), current == standard)));
  properties.maxSize = 32 << 20, cudaMemPoolCreate(&pool, &properties);
  EACH((1 << 20, 64 << 20), cudaMallocFromPoolAsync(&p, x, pool, 0));
}

static void kernels() {
  cudaFuncAttributes about;
  auto members = [&](auto kernel, int x) { return THEN(cudaFuncGetAttributes(&about, kernel), (&about.ptxVersion)[x] + 1); };
  UP_TO(10, members(nothing, x));
  UP_TO(10, members(paired, x));
  UP_TO(10, members(clustered, x));
  ROW(cudaFuncGetAttributes(&about, (const void*)own));
  ROW(cudaFuncGetAttributes(&about, (const void*)nullptr));
  ROW(cudaLaunchKernel((const void*)nullptr, 1, 1, nullptr));
  ROW(cudaLaunchKernel((const void*)two, 1, 1, nullptr));
  UP_TO(2, THEN(cudaFuncGetParamInfo((const void*)two, x, &size, &pitch), 100 * size + pitch));
  UP_TO(4, cudaFuncSetCacheConfig(nothing, cudaFuncCache(x)));
  EACH((-1, 0, 232448, 232449), cudaFuncSetAttribute(two, cudaFuncAttributeMaxDynamicSharedMemorySize, x));
  EACH((-2, -1, 100, 101), cudaFuncSetAttribute(two, cudaFuncAttributePreferredSharedMemoryCarveout, x));
  UP_TO(17, cudaFuncSetAttribute(two, cudaFuncAttribute(x), 1));
  UP_TO(17, cudaFuncSetAttribute(two, cudaFuncAttribute(x), -2));
  EACH((2, 4), cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, x));
  EACH((-1, 0, 1, 64, 65, 1024, 1025), THEN(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, nothing, x, 0), number));
  EACH((64, 65), THEN(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, bounded, x, 0), number));
  EACH((1, 7168, 49152, 49153, 1 << 20), THEN(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, nothing, 32, x), number));
  UP_TO(2, cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&number, nothing, 32, 0, x));
  EACH((0, 1, 5, 32, 33), THEN(cudaOccupancyAvailableDynamicSMemPerBlock(&size, nothing, x, 32), size));
  EACH((1, 2, 3), LAUNCH(paired<<<x, 1>>>()));
  ROW(LAUNCH(clustered<<<2, 1>>>()));
  cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};
  cudaLaunchConfig_t launch = {dim3(96), dim3(32), 0, nullptr, &attribute, 1};
  auto shape = [&](unsigned x) { return attribute.val.clusterDim = {x, 1, 1}, &launch; };
  EACH((0, 1, 2, 3, 5, 8, 12, 16, 32), cudaLaunchKernelEx(shape(x), nothing));
  EACH((0, 1, 2, 4), cudaLaunchKernelEx(shape(x), paired));
  EACH((0, 1, 2), cudaLaunchKernelEx(shape(x), clustered));
  EACH((0, 1, 2, 5, 16), THEN(cudaOccupancyMaxActiveClusters(&number, nothing, shape(x)), number > 0));
  ROW(THEN(cudaOccupancyMaxPotentialClusterSize(&number, nothing, shape(2)), number));
  ROW(THEN(cudaOccupancyMaxPotentialClusterSize(&number, paired, shape(2)), number));
  cudaFuncSetAttribute(nothing, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  EACH((12, 16, 32), cudaLaunchKernelEx(shape(x), nothing));
  ROW(THEN(cudaOccupancyMaxPotentialClusterSize(&number, nothing, shape(2)), number));
  ROW((attribute.val.clusterDim = {0, 0, 0}, cudaLaunchKernelEx(&launch, nothing)));
  cudaFuncSetAttribute(bounded, cudaFuncAttributeRequiredClusterWidth, 2);
  ROW(LAUNCH(bounded<<<2, 1>>>()));
  EACH((0, 1, 2, 3, 5, 6, 8, 9, 10, 14, 15, 99), (attribute = {cudaLaunchAttributeID(x)}, cudaLaunchKernelEx(&launch, nothing)));
  ROW((launch.numAttrs = 0, cudaOccupancyMaxActiveClusters(&number, nothing, &launch)));
  ROW((launch.blockDim = 1025, cudaLaunchKernelEx(&launch, nothing)));
  ROW(cudaDeviceSynchronize());
}

static void libraries() {
  const char* text = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .global .u32 cell;\n"
                     ".visible .entry exact() .reqntid 32 { ret; }\n.visible .func helper() { ret; }";
  cudaLibrary_t library;
  cudaKernel_t kernel;
  auto load = [&](const char* code) {
    return THEN(cudaLibraryLoadData(&library, code, 0, 0, 0, 0, 0, 0), cudaLibraryGetKernel(&kernel, library, "exact"));
  };
  ROW(load(nullptr));
  ROW(load(text));
  ROW(cudaLibraryGetKernel(&kernel, library, "absent"));
  ROW(cudaLibraryGetKernel(&kernel, library, "helper"));
  ROW(THEN(cudaLibraryGetKernelCount(&flags, library), flags));
  ROW(THEN(cudaLibraryGetGlobal(&p, &size, library, "cell"), size));
  ROW(cudaLibraryGetGlobal(nullptr, nullptr, library, "cell"));
  ROW(cudaLibraryGetGlobal(&p, &size, library, "absent"));
  ROW(cudaLibraryGetManaged(&p, &size, library, "cell"));
  cudaLibraryGetKernel(&kernel, library, "exact");
  EACH((16, 32, 64), cudaLaunchKernel((void*)kernel, 1, x, nullptr));
  ROW(cudaLibraryUnload(nullptr));
  ROW(cudaLibraryLoadFromFile(&library, "/no/such/file", 0, 0, 0, 0, 0, 0));
  cudaDriverEntryPointQueryResult found;
  auto find = [&](const char* name, int version) { return THEN(cudaGetDriverEntryPointByVersion(name, &p, version, 0, &found), 10 * found + !!p); };
  EACH((11000, 12000, 99000), find("cuTensorMapEncodeTiled", x));
  ROW(find("cuAbsent", 12000));
}

static void after_a_fault() {
  allocate(), cudaStreamCreate(&stream), cudaEventCreate(&event), cudaEventRecord(event);
  cudaGraph_t graph;
  cudaDeviceProp properties;
  cudaFuncAttributes about;
  cudaPointerAttributes pointer;
  ROW((fail<<<1, 1>>>(), cudaDeviceSynchronize()));
  EACH((0, 1), cudaGetLastError());
  ROW(cudaSetDevice(0));
  ROW(cudaGetDeviceProperties(&properties, 0));
  ROW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0));
  ROW(cudaDeviceGetLimit(&size, cudaLimitStackSize));
  ROW(cudaFuncGetAttributes(&about, nothing));
  ROW(cudaPointerGetAttributes(&pointer, device));
  ROW(cudaGetSymbolAddress(&p, table));
  ROW(cudaMallocHost(&p, 8));
  ROW(cudaMemset(device, 0, 8));
  ROW(cudaMemcpyAsync(device, pinned, 8, cudaMemcpyDefault, stream));
  ROW(cudaEventQuery(event));
  ROW(cudaStreamGetFlags(stream, &flags));
  ROW(cudaGraphCreate(&graph, 0));
  ROW(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ROW(cudaEventDestroy(event));
  ROW(cudaStreamDestroy(stream));
  ROW(cudaFree(nullptr));
  ROW(cudaFree(device));
  ROW(cudaFreeHost(pinned));
}

static void more_copies() {
  allocate(), cudaStreamCreate(&stream), cudaMallocArray(&array, &bytes, 16, 4);
  cudaArray_t second;
  cudaExtent extent;
  cudaMallocArray(&second, &bytes, 8, 2);
  ROW(THEN(cudaArrayGetInfo(nullptr, &extent, nullptr, array), 100 * extent.width + 10 * extent.height + extent.depth));
  ROW(cudaArrayGetInfo(nullptr, &extent, nullptr, nullptr));
  UP_TO(5, cudaMemcpy2DFromArray(device, 16, array, 0, 0, 16, 4, cudaMemcpyKind(x)));
  UP_TO(5, cudaMemcpy2DToArray(array, 0, 0, own, 16, 16, 4, cudaMemcpyKind(x)));
  EACH((0, 8, 16), cudaMemcpy2DFromArray(own, x, array, 0, 0, 16, 4, cudaMemcpyDefault));
  EACH((0, 8, 9), cudaMemcpy2DFromArray(own, 16, array, x, 0, 8, 4, cudaMemcpyDefault));
  EACH((0, 2, 3), cudaMemcpy2DArrayToArray(second, 0, 0, array, 0, 0, 8, x));
  EACH((0, 16, 20, 64, 65), cudaMemcpyToArray(array, 0, 0, own, x, cudaMemcpyDefault));
  EACH((4096, 4097), cudaMemcpyAsync(device, own, x, cudaMemcpyDefault, stream));
  EACH((4096, 4097), cudaMemsetAsync(pinned, 0, x, stream));
  EACH((8, 9), cudaMemcpyToSymbolAsync(table, own, x, 8, cudaMemcpyDefault, stream));
  EACH((256, 257), cudaMemset2DAsync(device, 16, 0, 16, x, stream));
  EACH((1ll << 31, 1ll << 40), cudaMemcpy2D(device, x, own, 16, 16, 1, cudaMemcpyDefault));
  EACH((-1, 0, 1), cudaMemcpyPeerAsync(device, 0, (char*)device + 64, x, 8, stream));
  void *targets[] = {device}, *sources[] = {pinned};
  size_t sizes[] = {8}, first[] = {0};
  cudaMemcpyAttributes how = {};
  UP_TO(4, (how.srcAccessOrder = cudaMemcpySrcAccessOrder(x), cudaMemcpyBatchAsync(targets, sources, sizes, 1, &how, first, 1, stream)));
  how.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  ROW(cudaMemcpyBatchAsync(targets, sources, sizes, 1, &how, first, 1, nullptr));
  ROW(cudaMemcpyBatchAsync(targets, sources, sizes, 0, &how, first, 1, stream));
  ROW(cudaMemcpyBatchAsync(targets, sources, sizes, 1, &how, first, 0, stream));
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaTextureDesc description = {};
  cudaSurfaceObject_t surface;
  cudaTextureObject_t texture;
  resource.res.array.array = array;
  ROW(cudaCreateSurfaceObject(&surface, &resource));
  ROW(cudaDestroySurfaceObject(0));
  resource = {cudaResourceTypeLinear};
  EACH((0, 8, 256, 512), (resource.res.linear = {(char*)device + x, bytes, 64}, cudaCreateTextureObject(&texture, &resource, &description, nullptr)));
  EACH((0, 4096, 8192, 1ll << 40), (resource.res.linear = {device, bytes, size_t(x)}, cudaCreateTextureObject(&texture, &resource, &description, nullptr)));
  resource = {cudaResourceTypePitch2D};
  EACH((0, 16, 32, 48, 64), (resource.res.pitch2D = {device, bytes, 40, 2, size_t(x)}, cudaCreateTextureObject(&texture, &resource, &description, nullptr)));
}

__global__ void large_static(int* out) {
  __shared__ int cells[10000];
  cells[threadIdx.x] = 1, __syncthreads(), *out = cells[*out] - 1;
}

static void more_launches() {
  allocate(), cudaStreamCreate(&stream), cudaMemset(device, 0, 4);
  void* arguments[] = {&device};
  EACH((0, 65535, 65536), LAUNCH(nothing<<<dim3(1, x), 1>>>()));
  EACH((0, 64, 65), LAUNCH(nothing<<<1, dim3(1, 1, x)>>>()));
  EACH((49152, 49153, 1ll << 32), LAUNCH(nothing<<<1, 1, x>>>()));
  EACH((9152, 9153), LAUNCH(large_static<<<1, 1, x>>>((int*)device)));
  EACH((192448, 192449), cudaFuncSetAttribute(large_static, cudaFuncAttributeMaxDynamicSharedMemorySize, x));
  EACH((192448, 192449), LAUNCH(large_static<<<1, 1, x>>>((int*)device)));
  ROW((cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 100), LAUNCH(nothing<<<1, 1, 101>>>())));
  EACH((0, 1, 100000), cudaLaunchCooperativeKernel(large_static, x, 1, arguments));
  ROW((nothing<<<0, 1>>>(), cudaMalloc(&p, 8), 100 * cudaPeekAtLastError() + cudaDeviceSynchronize()));
  ROW(cudaGetLastError());
  cudaLaunchAttributeValue value = {};
  auto window = [&](size_t bytes, float share, int hit, int miss) {
    value.accessPolicyWindow = {device, bytes, share, cudaAccessProperty(hit), cudaAccessProperty(miss)};
    return cudaStreamSetAttribute(stream, cudaLaunchAttributeAccessPolicyWindow, &value);
  };
  EACH((0, 4096, 1ll << 40), window(x, 1, 2, 1));
  EACH((-1, 0, 2), window(4096, x, 2, 1));
  UP_TO(3, window(4096, 1, x, 1));
  UP_TO(3, window(4096, 1, 2, x));
  UP_TO(5, (value = {}, value.syncPolicy = cudaSynchronizationPolicy(x), cudaStreamSetAttribute(stream, cudaLaunchAttributeSynchronizationPolicy, &value)));
  EACH((0, 1ll << 40), cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, x));
  ROW(THEN(cudaStreamGetDevice(stream, &number), number));
  ROW(cudaStreamCreate(nullptr));
  ROW(cudaEventCreate(nullptr));
  const char* name;
  ROW(THEN(cudaFuncGetName(&name, (const void*)nothing), strlen(name)));
  cudaKernel_t handle;
  ROW(cudaGetKernel(&handle, (const void*)own));
  cudaEvent_t timeless, unrecorded;
  float time;
  cudaEventCreate(&event), cudaEventCreate(&unrecorded), cudaEventCreateWithFlags(&timeless, cudaEventDisableTiming);
  cudaEventRecord(event), cudaEventRecord(timeless), cudaDeviceSynchronize();
  UP_TO(1, cudaEventElapsedTime(&time, event, x ? timeless : unrecorded));
  ROW(cudaEventQuery(unrecorded));
}

int main(int argc, char**) {
  const char* expected =
#include "arguments.inc"
      ;
  return run_sections(argc, expected, {allocation, advice, copies, arrays, devices, streams, pools, kernels, libraries, after_a_fault,
                                       more_copies, more_launches});
}
