R"answers(
cudaMallocManaged(&p, 64, x): 1 0 0 1 1 1 1 1 1 1 1 1 1 1 1 1
THEN(cudaHostAlloc(&p, 64, x), THEN(cudaHostGetFlags(&flags, p), flags)): 2 2 2 2 6 6 6 6 -1 -1 -1 -1 -1 -1 -1 -1
THEN(cudaHostRegister(own, 4096, x), cudaHostUnregister(own)): 0 0 0 0 0 -1 -1 -1
THEN(cudaMallocManaged(&(p = own), 0), p == nullptr): 1
THEN(cudaMallocHost(&(p = own), 0), p == nullptr): 1
THEN(cudaMallocAsync(&(p = own), 0, 0), p == nullptr): 1
THEN(cudaMallocPitch(&p, &pitch, x, 2), pitch): 0 512 512 1024
THEN(cudaMallocPitch(&(p = own), &pitch, 8, 0), pitch + (p == nullptr)): 1
cudaMallocPitch(&p, nullptr, 8, 8): 1
cudaMalloc(&p, x): 2 2
cudaMallocAsync(&p, x, 0): 2 2
cudaMallocManaged(&p, x): 2 2
cudaMallocHost((void**)nullptr, 8): 1
THEN(cudaHostGetDevicePointer(&p, kind(x), 0), p == kind(x)): -1 -1 -1 1 -1 -1 1 -1
THEN(cudaHostGetFlags(&flags, kind(x)), flags): -1 -1 -1 2 2 -1 2 2
THEN(cudaHostRegister(kind(x), 64, 0), cudaHostUnregister(kind(x))): -1 0 -1 -1 -1 -1 -1 -1
cudaHostUnregister(kind(x)): 1 713 1 1 1 1 1 1
cudaHostRegister(own, 0, 0): 1
cudaHostRegister(own + 4096, 8192, 0): 712
cudaHostUnregister(own + 64): 1
cudaFreeHost(own): 1
cudaMemcpy(device, own + 8000, 400, cudaMemcpyHostToDevice): 1
THEN(cudaPointerGetAttributes(&about, kind(x)), 100 * about.type + 10 * !!about.hostPointer + !!about.devicePo: 0 10 201 111 311 201 111 311
(allocate(), cudaFree(kind(x))): 0 1 0 1 0 1 1 1
(allocate(), cudaFreeHost(kind(x))): 0 1 1 0 1 1 1 1
(allocate(), cudaFreeAsync(kind(x), 0)): 0 1 0 1 801 1 1 1
(cudaMallocAsync(&p, 64, 0), cudaFree(p)): 0
(cudaMallocAsync(&p, 64, 0), cudaFreeAsync(p, 0), cudaFreeAsync(p, 0)): 1
(cudaGetSymbolAddress(&p, table), cudaFree(p)): 1
cudaMemPrefetchAsync(kind(x), 64, gpu, 0): 1 1 1 1 0 1 1 0
cudaMemPrefetchAsync(managed, x, gpu, 0): 1 0 1
cudaMemPrefetchAsync(managed, 64, {cudaMemLocationTypeDevice, int(x)}, 0): 101 101 0 101
cudaMemPrefetchAsync(managed, 64, {cudaMemLocationType(x), 0}, 0): 1 0 0 0 0 1
cudaMemPrefetchAsync(managed, 64, gpu, 1): 1
cudaMemAdvise(kind(x), 64, cudaMemAdviseSetReadMostly, gpu): 1 1 1 1 0 1 1 0
cudaMemAdvise(managed, 64, cudaMemoryAdvise(x), gpu): 1 0 0 0 0 0 0 1
cudaMemAdvise(managed, 64, cudaMemoryAdvise(x), {cudaMemLocationTypeDevice, 99}): 1 0 0 1 0 1 1 1
cudaMemAdvise(managed, 0, cudaMemAdviseSetReadMostly, gpu): 1
range(x): -1 10 8 8 8 10 8 10 8 -1
range(x): -1 11 10 10 9 11 10 12 9 -1
cudaMemRangeGetAttribute(own, 8, cudaMemRangeAttributeReadMostly, managed, 4096): 1
cudaMemRangeGetAttribute(own, 4, cudaMemRangeAttributeReadMostly, device, 4096): 1
cudaStreamAttachMemAsync(stream, kind(x), 0, cudaMemAttachGlobal): 1 1 1 1 0 1 1 1
cudaMemcpy(kind(x / 5), kind(x % 5), 8, cudaMemcpyKind(direction)): 1 1 1 1 1 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0
cudaMemcpy(kind(x / 5), kind(x % 5), 8, cudaMemcpyKind(direction)): 1 1 1 1 1 1 1 1 1 1 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0
cudaMemcpy(kind(x / 5), kind(x % 5), 8, cudaMemcpyKind(direction)): 1 1 1 1 1 1 1 0 0 0 1 1 0 0 0 1 1 0 0 0 1 1 0 0 0
cudaMemcpy(kind(x / 5), kind(x % 5), 8, cudaMemcpyKind(direction)): 1 1 1 1 1 1 1 1 1 1 1 1 0 0 0 1 1 0 0 0 1 1 0 0 0
cudaMemcpy(kind(x / 5), kind(x % 5), 8, cudaMemcpyKind(direction)): 1 1 1 1 1 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1 0 0 0 0
cudaMemset(kind(x), 0, 8): 1 1 0 0 0
cudaMemset(kind(x), 0, 0): 0 0 0 0 0
cudaMemcpy(device, own, 0, cudaMemcpyKind(9)): 0
cudaMemcpy2D(device, x, own, 16, 16, 2, cudaMemcpyHostToDevice): 12 12 0 1 1
cudaMemcpy2D(device, x, own, 16, 16, 1, cudaMemcpyHostToDevice): 0 1 0 0
cudaMemset2D(device, x, 0, 16, 2): 1 1 0 1
cudaMemset2D(device, x, 0, 16, 1): 0 0 0
cudaMemcpyToSymbol(table, device, 8, 0, cudaMemcpyKind(x)): 21 0 21 0 0 21
cudaMemcpyFromSymbol(device, table, 8, 0, cudaMemcpyKind(x)): 21 21 0 0 0 21
cudaMemcpyToSymbol(table, own, 0, x): 0 0 0
cudaGetSymbolAddress(&p, (void*)nothing): 13
cudaGetSymbolSize(&size, (const void*)nullptr): 13
cudaMemcpyPeer(device, x, (char*)device + 64, 0, 8): 101 0 101
cudaMemcpy3D(&copy): 0
cudaMemcpy3D(nullptr): 1
(copy.extent = {size_t(x), 4, 2}, cudaMemcpy3D(&copy)): 0 0 12
(copy.extent = {16, size_t(x), 2}, cudaMemcpy3D(&copy)): 0 12
(copy.extent = {16, size_t(x), 1}, cudaMemcpy3D(&copy)): 0 1
(copy.extent = {8, 4, 2}, copy.dstPos.x = x, cudaMemcpy3D(&copy)): 0 1
cudaMemset3D({device, 16, 16, 4}, 0, {16, size_t(x), 2}): 0 1
make(x, 0, 0, 0): -1 0 -1
make(x, 2, 0, 0): -1 0 -1
make(2, x, 0, 0): 0 -1
make(2, 2, x, 0): 0 0 0 -1
make(x, 2, 2, 0): 0 -1
make(2, 2, x, cudaArrayLayered): -1 0 -1
make(x, 0, 2, cudaArrayLayered): 0 -1
make(x, 2, 0, cudaArrayTextureGather): 0 -1
make(4, 4, 0, x): 0 -1 0 -1 -1 0 0 0 -1
make(4, 4, 6, x): 0 0 0 0 0 0 -1 0 -1
cudaMallocArray(&array, &bytes, 4, 4, x): 0 1 0 1 0 0
cudaMallocArray(&array, nullptr, 4, 4): 1
THEN(cudaMallocMipmappedArray(&levels, &bytes, {4, 4, 0}, x), cudaGetMipmappedArrayLevel(&array, levels, 2)): 1 1 0 0
cudaGetChannelDesc(&bytes, nullptr): 400
cudaDestroyTextureObject(0): 0
cudaCreateTextureObject(&texture, &resource, nullptr, nullptr): 400
(how = {}, how.addressMode[0] = cudaTextureAddressMode(x), cudaCreateTextureObject(&texture, &resource, &how, : 0 0 0 0 1
THEN(cudaSetDeviceFlags(x), THEN(cudaGetDeviceFlags(&flags), flags)): 8 9 10 -1 12 -1 -1 -1 8 9 24 8 8 136 -1 -1
cudaSetDevice(x): 101 0 101
cudaInitDevice(0, 0, x): 0 0 0
THEN(cudaDeviceGetLimit(&size, cudaLimit(x)), x == 1 || size): 1 1 1 1 1 1 1 -1
cudaDeviceGetLimit(&size, cudaLimitDevRuntimeSyncDepth): 215
limit(0, x): 0 16 32 1008 4096 -1 -1
limit(2, x): 4194304 4194304 5046272 16777216
limit(3, x): -215 -215 -215
limit(4, x): 32 4096
limit(5, x): 0 32 33 128 -1
limit(99, 0): -1
(say<<<1, 1>>>(), cudaDeviceSynchronize(), cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 1 << 24)): 1
cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 25): 0
(take<<<1, 1>>>((void**)p), cudaDeviceSynchronize(), cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 26)): 1
(cudaDeviceReset(), cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 26)): 0
THEN(cudaDeviceGetLimit(&size, cudaLimitStackSize), size): 1024
cudaDeviceSetCacheConfig(cudaFuncCache(x)): 0 0 0 0 1
cudaDeviceSetSharedMemConfig(cudaSharedMemConfig(x)): 0 0 0 1
cudaDeviceGetAttribute(&number, cudaDeviceAttr(x), 0): 1 0 0 1 1
THEN(cudaDeviceCanAccessPeer(&number, 0, x), number): 0 -101
cudaDeviceEnablePeerAccess(x, 0): 217 101
cudaDeviceDisablePeerAccess(x): 705 101
cudaDeviceGetP2PAttribute(&number, cudaDevP2PAttrAccessSupported, 0, x): 101 101
cudaDeviceGetPCIBusId(own, x, 0): 1 1 1 0
THEN(cudaDeviceGetByPCIBusId(&number, own), number): 0
cudaDeviceGetByPCIBusId(&number, "not an address"): 1
cudaDeviceGetByPCIBusId(&number, "0abc:77:1f.0"): 101
cudaChooseDevice(&number, nullptr): 1
cudaGetDeviceCount(nullptr): 1
cudaGetDeviceProperties(nullptr, 0): 1
(number = x, cudaSetValidDevices(&number, 1)): 0 101
THEN(cudaDeviceGetStreamPriorityRange(&number, &other), number - other): 5
cudaMemGetInfo(nullptr, nullptr): 0
(cudaSetDevice(9), cudaDeviceReset(), cudaGetLastError()): 101
cudaStreamCreateWithFlags(&stream, x): 0 0 1 1 1 1 1 1 1 1 1 1 1 1 1 1
THEN(cudaStreamCreateWithPriority(&stream, 0, x), THEN(cudaStreamGetPriority(stream, &number), 10 + number)): 5 5 9 10 10
cudaEventCreateWithFlags(&event, x): 0 0 0 0 1 1 0 0 1 1 1 1 1 1 1 1
cudaStreamDestroy(cudaStream_t(size_t(x))): 400 400 400
THEN(cudaStreamGetFlags(cudaStream_t(size_t(x)), &flags), flags): 0 0 0
cudaStreamWaitEvent(stream, event, x): 0 401 1
cudaEventRecordWithFlags(event, stream, x): 0 401 1
cudaStreamWaitEvent(stream, nullptr): 400
cudaEventSynchronize(nullptr): 400
cudaEventQuery(nullptr): 400
cudaEventDestroy(nullptr): 400
(cudaDeviceSynchronize(), cudaEventElapsedTime(nullptr, event, event)): 1
cudaLaunchHostFunc(stream, nullptr, nullptr): 1
cudaStreamAddCallback(stream, nullptr, nullptr, 0): 1
cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, x): 0 1
(cudaLaunchHostFunc(stream, [](void*) { number = cudaMalloc(&p, 8); }, nullptr), cudaStreamSynchronize(stream): 800
(cudaLaunchHostFunc(stream, [](void*) { number = cudaStreamQuery(0); }, nullptr), cudaStreamSynchronize(stream: 800
(cudaLaunchHostFunc(stream, [](void*) { number = cudaGetDevice(&other); }, nullptr), cudaStreamSynchronize(str: 800
cudaStreamGetAttribute(stream, cudaStreamAttrID(x), &value): 1 0 1 0 1 1 1 1 0 0 0 1 1 1 1 1 1 1
cudaStreamBeginCapture(stream, cudaStreamCaptureMode(3)): 1
cudaThreadExchangeStreamCaptureMode(&mode): 0
cudaMemPoolCreate(&pool, &properties): 1
(properties.location = {cudaMemLocationType(x), 0}, cudaMemPoolCreate(&pool, &properties)): 1 0 0 0 1
(properties.location = {cudaMemLocationTypeDevice, int(x)}, cudaMemPoolCreate(&pool, &properties)): 1 0
get(x): -1 1 1 1 0 0 0 0 0 -1
cudaMallocFromPoolAsync(&p, 1000, pool, 0): 0
get(x): -1 1 1 1 0 33554432 33554432 1000 1000 -1
cudaMallocFromPoolAsync(&q, 40 << 20, pool, 0): 0
get(x): -1 1 1 1 0 67108864 67108864 41944040 41944040 -1
get(x): -1 1 1 1 0 67108864 67108864 0 41944040 -1
get(x): -1 1 1 1 0 0 67108864 0 41944040 -1
(value = 1, cudaMemPoolSetAttribute(pool, cudaMemPoolAttr(x), &value)): 1 0 0 0 0 1 1 1 1 1
(value = 0, cudaMemPoolSetAttribute(pool, cudaMemPoolAttr(x), &value)): 1 0 0 0 0 1 0 1 0 1
get(x): -1 0 0 0 0 0 0 0 0 -1
THEN(cudaMemPoolTrimTo(pool, x), get(5)): 33554432 0
THEN(cudaMemPoolGetAccess(&access, pool, &properties.location), access): 3
(wish.flags = cudaMemAccessFlags(x), cudaMemPoolSetAccess(pool, &wish, 1)): 101 801 1 0
cudaMemPoolDestroy(standard): 1
cudaMemPoolDestroy(nullptr): 1
cudaMallocFromPoolAsync(&p, 8, nullptr, 0): 1
cudaDeviceGetDefaultMemPool(&standard, 9): 101
cudaDeviceSetMemPool(0, nullptr): 1
THEN(cudaDeviceSetMemPool(0, pool), (cudaDeviceGetMemPool(&current, 0), current == pool)): 1
THEN(cudaMemPoolDestroy(pool), (cudaDeviceGetMemPool(&current, 0), current == standard)): 1
cudaMallocFromPoolAsync(&p, x, pool, 0): 0 2
members(nothing, x): 91 91 1 49153 0 1 1 1 1 1 1
members(paired, x): 91 91 1 49153 0 2 3 2 2 1 1
members(clustered, x): 91 91 1 49153 0 2 1 1 1 1 1
cudaFuncGetAttributes(&about, (const void*)own): 400
cudaFuncGetAttributes(&about, (const void*)nullptr): 98
cudaLaunchKernel((const void*)nullptr, 1, 1, nullptr): 98
cudaLaunchKernel((const void*)two, 1, 1, nullptr): 1
THEN(cudaFuncGetParamInfo((const void*)two, x, &size, &pitch), 100 * size + pitch): 1 808 -1
cudaFuncSetCacheConfig(nothing, cudaFuncCache(x)): 0 0 0 0 1
cudaFuncSetAttribute(two, cudaFuncAttributeMaxDynamicSharedMemorySize, x): 1 0 0 1
cudaFuncSetAttribute(two, cudaFuncAttributePreferredSharedMemoryCarveout, x): 1 0 0 1
cudaFuncSetAttribute(two, cudaFuncAttribute(x), 1): 1 1 1 1 1 1 1 1 0 0 1 0 0 0 0 0 1 1
cudaFuncSetAttribute(two, cudaFuncAttribute(x), -2): 1 1 1 1 1 1 1 1 1 1 1 1 1 1 0 1 1 1
cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, x): 0 1
THEN(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, nothing, x, 0), number): -1 -1 32 32 21 2 0
THEN(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, bounded, x, 0), number): 32 21
THEN(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, nothing, 32, x), number): 32 16 2 0 0
cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&number, nothing, 32, 0, x): 0 0 1
THEN(cudaOccupancyAvailableDynamicSMemPerBlock(&size, nothing, x, 32), size): -1 49152 27008 4224 -1
LAUNCH(paired<<<x, 1>>>()): 912 0 912
LAUNCH(clustered<<<2, 1>>>()): 912
cudaLaunchKernelEx(shape(x), nothing): 912 0 0 0 912 0 912 912 912
cudaLaunchKernelEx(shape(x), paired): 912 912 0 912
cudaLaunchKernelEx(shape(x), clustered): 912 0 0
THEN(cudaOccupancyMaxActiveClusters(&number, nothing, shape(x)), number > 0): -912 1 1 -912 -912
THEN(cudaOccupancyMaxPotentialClusterSize(&number, nothing, shape(2)), number): 8
THEN(cudaOccupancyMaxPotentialClusterSize(&number, paired, shape(2)), number): 8
cudaLaunchKernelEx(shape(x), nothing): 0 0 912
THEN(cudaOccupancyMaxPotentialClusterSize(&number, nothing, shape(2)), number): 16
(attribute.val.clusterDim = {0, 0, 0}, cudaLaunchKernelEx(&launch, nothing)): 0
LAUNCH(bounded<<<2, 1>>>()): 912
(attribute = {cudaLaunchAttributeID(x)}, cudaLaunchKernelEx(&launch, nothing)): 0 0 0 1 0 0 0 0 0 0 1 1
(launch.numAttrs = 0, cudaOccupancyMaxActiveClusters(&number, nothing, &launch)): 0
(launch.blockDim = 1025, cudaLaunchKernelEx(&launch, nothing)): 1
cudaDeviceSynchronize(): 0
load(nullptr): -1
load(text): 0
cudaLibraryGetKernel(&kernel, library, "absent"): 500
cudaLibraryGetKernel(&kernel, library, "helper"): 500
THEN(cudaLibraryGetKernelCount(&flags, library), flags): 1
THEN(cudaLibraryGetGlobal(&p, &size, library, "cell"), size): 4
cudaLibraryGetGlobal(nullptr, nullptr, library, "cell"): 1
cudaLibraryGetGlobal(&p, &size, library, "absent"): 500
cudaLibraryGetManaged(&p, &size, library, "cell"): 500
cudaLaunchKernel((void*)kernel, 1, x, nullptr): 1 0 1
cudaLibraryUnload(nullptr): 400
cudaLibraryLoadFromFile(&library, "/no/such/file", 0, 0, 0, 0, 0, 0): 301
find("cuTensorMapEncodeTiled", x): 20 1 -1
find("cuAbsent", 12000): 10
(fail<<<1, 1>>>(), cudaDeviceSynchronize()): 719
cudaGetLastError(): 719 0
cudaSetDevice(0): 0
cudaGetDeviceProperties(&properties, 0): 0
cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0): 0
cudaDeviceGetLimit(&size, cudaLimitStackSize): 719
cudaFuncGetAttributes(&about, nothing): 719
cudaPointerGetAttributes(&pointer, device): 0
cudaGetSymbolAddress(&p, table): 719
cudaMallocHost(&p, 8): 719
cudaMemset(device, 0, 8): 719
cudaMemcpyAsync(device, pinned, 8, cudaMemcpyDefault, stream): 719
cudaEventQuery(event): 719
cudaStreamGetFlags(stream, &flags): 719
cudaGraphCreate(&graph, 0): 0
cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal): 719
cudaEventDestroy(event): 719
cudaStreamDestroy(stream): 719
cudaFree(nullptr): 719
cudaFree(device): 719
cudaFreeHost(pinned): 719
THEN(cudaArrayGetInfo(nullptr, &extent, nullptr, array), 100 * extent.width + 10 * extent.height + extent.dept: 1640
cudaArrayGetInfo(nullptr, &extent, nullptr, nullptr): 400
cudaMemcpy2DFromArray(device, 16, array, 0, 0, 16, 4, cudaMemcpyKind(x)): 21 21 0 0 0 21
cudaMemcpy2DToArray(array, 0, 0, own, 16, 16, 4, cudaMemcpyKind(x)): 21 0 21 1 0 21
cudaMemcpy2DFromArray(own, x, array, 0, 0, 16, 4, cudaMemcpyDefault): 12 12 0
cudaMemcpy2DFromArray(own, 16, array, x, 0, 8, 4, cudaMemcpyDefault): 0 0 1
cudaMemcpy2DArrayToArray(second, 0, 0, array, 0, 0, 8, x): 0 0 1
cudaMemcpyToArray(array, 0, 0, own, x, cudaMemcpyDefault): 0 0 0 0 1
cudaMemcpyAsync(device, own, x, cudaMemcpyDefault, stream): 0 1
cudaMemsetAsync(pinned, 0, x, stream): 0 1
cudaMemcpyToSymbolAsync(table, own, x, 8, cudaMemcpyDefault, stream): 0 1
cudaMemset2DAsync(device, 16, 0, 16, x, stream): 0 1
cudaMemcpy2D(device, x, own, 16, 16, 1, cudaMemcpyDefault): 0 0
cudaMemcpyPeerAsync(device, 0, (char*)device + 64, x, 8, stream): 101 0 101
(how.srcAccessOrder = cudaMemcpySrcAccessOrder(x), cudaMemcpyBatchAsync(targets, sources, sizes, 1, &how, firs: 1 0 0 0 1
cudaMemcpyBatchAsync(targets, sources, sizes, 1, &how, first, 1, nullptr): 1
cudaMemcpyBatchAsync(targets, sources, sizes, 0, &how, first, 1, stream): 1
cudaMemcpyBatchAsync(targets, sources, sizes, 1, &how, first, 0, stream): 1
cudaCreateSurfaceObject(&surface, &resource): 0
cudaDestroySurfaceObject(0): 0
(resource.res.linear = {(char*)device + x, bytes, 64}, cudaCreateTextureObject(&texture, &resource, &descripti: 0 1 1 0
(resource.res.linear = {device, bytes, size_t(x)}, cudaCreateTextureObject(&texture, &resource, &description, : 0 0 0 1
(resource.res.pitch2D = {device, bytes, 40, 2, size_t(x)}, cudaCreateTextureObject(&texture, &resource, &descr: 0 1 0 1 0
LAUNCH(nothing<<<dim3(1, x), 1>>>()): 1 0 1
LAUNCH(nothing<<<1, dim3(1, 1, x)>>>()): 1 0 1
LAUNCH(nothing<<<1, 1, x>>>()): 0 1 0
LAUNCH(large_static<<<1, 1, x>>>((int*)device)): 0 1
cudaFuncSetAttribute(large_static, cudaFuncAttributeMaxDynamicSharedMemorySize, x): 0 1
LAUNCH(large_static<<<1, 1, x>>>((int*)device)): 0 1
(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 100), LAUNCH(nothing<<<1, 1, 101>>: 1
cudaLaunchCooperativeKernel(large_static, x, 1, arguments): 1 0 720
(nothing<<<0, 1>>>(), cudaMalloc(&p, 8), 100 * cudaPeekAtLastError() + cudaDeviceSynchronize()): 100
cudaGetLastError(): 1
window(x, 1, 2, 1): 0 0 1
window(4096, x, 2, 1): 1 0 1
window(4096, 1, x, 1): 0 0 0 0
window(4096, 1, 2, x): 0 0 1 0
(value = {}, value.syncPolicy = cudaSynchronizationPolicy(x), cudaStreamSetAttribute(stream, cudaLaunchAttribu: 1 0 0 0 0 1
cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, x): 0 1
THEN(cudaStreamGetDevice(stream, &number), number): 0
cudaStreamCreate(nullptr): 1
cudaEventCreate(nullptr): 1
THEN(cudaFuncGetName(&name, (const void*)nothing), strlen(name)): 11
cudaGetKernel(&handle, (const void*)own): 98
cudaEventElapsedTime(&time, event, x ? timeless : unrecorded): 400 400
cudaEventQuery(unrecorded): 0
)answers"
