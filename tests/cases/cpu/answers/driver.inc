R"answers(
DRIVER(cuDeviceGetCount)(&number): 3
DRIVER(cuCtxGetCurrent)(&current): 3
DRIVER(cuMemAlloc)(&device, 8): 3
DRIVER(cuDriverGetVersion)(&number): 0
DRIVER(cuInit)(x): 1 0
DRIVER(cuDeviceGet)(&number, x): 101 0 101
THEN(DRIVER(cuCtxGetCurrent)(&current), !current): 1
DRIVER(cuMemAlloc)(&device, 8): 201
DRIVER(cuCtxPopCurrent)(&current): 201
DRIVER(cuStreamCreate)(&stream, 0): 201
DRIVER(cuStreamSynchronize)(nullptr): 201
DRIVER(cuModuleLoadData)(&module, TEXT): 201
DRIVER(cuDevicePrimaryCtxRelease)(0): 201
is_active(): 0
(cudaGetDevice(&number), is_active()): 0
THEN(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0), is_active()): 1
THEN(DRIVER(cuCtxGetCurrent)(&current), !current): 1
(cudaFree(nullptr), DRIVER(cuCtxGetCurrent)(&current), current == context): 1
THEN(DRIVER(cuCtxGetApiVersion)(context, &flags), flags): 3020
THEN(DRIVER(cuCtxGetFlags)(&flags), flags): 8
DRIVER(cuCtxDestroy)(context): 201
DRIVER(cuCtxCreate)(&current, nullptr, x, 0): 1 1 0
DRIVER(cuMemAlloc)(&device, 8): 0
DRIVER(cuCtxDestroy)(current): 0
THEN(DRIVER(cuCtxGetCurrent)(&current), current == context): 1
DRIVER(cuMemFree)(device): 1
DRIVER(cuCtxPushCurrent)(nullptr): 1
THEN(DRIVER(cuDevicePrimaryCtxReset)(0), is_active()): 0
DRIVER(cuMemAlloc)(&device, 8): 709
cudaMalloc(&p, 8): 0
DRIVER(cuMemAlloc)(&device, 0): 1
DRIVER(cuMemAllocManaged)(&managed, 0, 1): 1
DRIVER(cuMemAllocHost)(&pinned, 0): 0
DRIVER(cuMemHostAlloc)(&pinned, 0, 0): 0
DRIVER(cuMemAllocAsync)(&device, 0, nullptr): 0
DRIVER(cuMemFree)(0): 0
DRIVER(cuMemFreeAsync)(0, nullptr): 0
DRIVER(cuMemFreeHost)(nullptr): 0
DRIVER(cuMemAllocPitch)(&device, &size, 8, 8, x): 1 1 0 0 1
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), value)): -1 -1 2 1 2
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), value)): -1 -1 0 0 1
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), value)): -1 -1 0 0 1
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), value)): -1 -1 0 0 0
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), value)): -1 -1 1 1 1
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), value)): -1 -1 3 3 3
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), !!value)): -1 -1 1 1 1
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), !!value)): -1 -1 1 1 1
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), !!value)): -1 -1 -1 1 1
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), !!value)): -1 -1 1 1 1
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), !!value)): -1 -1 1 1 1
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), !!value)): -1 -1 1 1 1
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), !!value)): -1 -1 0 0 0
(value = 0, THEN(DRIVER(cuPointerGetAttribute)(&value, CUpointer_attribute(attribute), kinds[x]), !!value)): -1 -1 -1 -1 -1
(value = 0, p = &value, THEN(DRIVER(cuPointerGetAttributes)(1, &attribute, &p, kinds[x]), which == 4 ? !!value: 0 0 2 1 2
(value = 0, p = &value, THEN(DRIVER(cuPointerGetAttributes)(1, &attribute, &p, kinds[x]), which == 4 ? !!value: 0 1 0 1 1
(value = 0, p = &value, THEN(DRIVER(cuPointerGetAttributes)(1, &attribute, &p, kinds[x]), which == 4 ? !!value: 4294967294 4294967294 0 0 0
THEN(DRIVER(cuMemGetAddressRange)(&address, &size, kinds[x]), size): -500 -500 4096 4096 4096
DRIVER(cuMemcpyHtoD)(kinds[x], own, 8): 1 1 0 0 0
DRIVER(cuMemcpyDtoH)(own, kinds[x], 8): 1 1 0 0 0
DRIVER(cuMemcpyDtoD)(device + 64, kinds[x], 8): 1 1 0 0 0
DRIVER(cuMemsetD32)(device + x, 0, 4): 0 1 1 1 0
DRIVER(cuMemsetD32)(device, 0, x): 0 1
DRIVER(cuMemsetD2D32)(device, x, 0, 4, 2): 1 0 1
(copy.dstPitch = x, DRIVER(cuMemcpy2D)(&copy)): 0 1 0
DRIVER(cuModuleLoadData)(&module, "rubbish"): 200
DRIVER(cuModuleLoadData)(&module, ".version 8.0\n.target sm_90\n.address_size 64\n.entry ("): 218
DRIVER(cuModuleLoadData)(&module, nullptr): 1
DRIVER(cuModuleLoad)(&module, "/no/such/file"): 301
DRIVER(cuModuleLoadData)(&module, TEXT): 0
DRIVER(cuModuleGetFunction)(&function, module, "absent"): 500
DRIVER(cuModuleGetFunction)(&function, nullptr, "one"): 400
DRIVER(cuModuleGetGlobal)(&address, &size, module, "absent"): 500
DRIVER(cuModuleGetFunction)(&function, module, "one"): 0
THEN(DRIVER(cuFuncGetAttribute)(&number, CUfunction_attribute(x), function), number + 1): 65 1 1 1 91 91 1 49153 0 1 1 1 1 -1
launch(x, 0, arguments, nullptr): 1 0 1 1
launch(1, 50000, arguments, nullptr): 1
(size = x, launch(1, 0, nullptr, extra)): 1 0 0 701 701
launch(1, 0, nullptr, nullptr): 1
(size = 12, launch(1, 0, arguments, extra)): 1
THEN(DRIVER(cuOccupancyMaxPotentialBlockSize)(&blocks, &number, function, nullptr, 0, x), number): 64 32
(function = nullptr, launch(1, 0, arguments, nullptr)): 400
DRIVER(cuGetErrorName)(CUresult(x), &name): 0 0 1 1
THEN(DRIVER(cuGetProcAddress)("cuAbsent", &p, 13000, 0, &found), found): 1
THEN(DRIVER(cuGetProcAddress)("cuMemAlloc_v2", &p, 13000, 0, &found), found): 1
(t.type = x, encode()): 1 0 0 0 0 0 0 0 0 0 0 0 0 1 1 1 1
(t.type = x, t.box[0] = 16, t.fill = 1, encode()): 1 1 1 1 1 1 0 0 0 0 0 0 0
(t.rank = x, encode()): 1 0 0 0 0 0 1
(t.offset = x, encode()): 1 0
(t.size[1] = x, encode()): 1 0 0 1
(t.stride[0] = x, encode()): 0 1 0 0 1
(t.box[0] = x, encode()): 1 1 0 0 1
(t.box[1] = x, encode()): 1 0 1
(t.box[0] = 256, t.box[1] = x, encode()): 0 0 1 1
(t.step[1] = x, encode()): 1 0 1
(t.step[0] = x, encode()): 1 0 1
(t.box[0] = width, t.swizzle = x, encode()): 0 0 0 0 1 1 1 1
(t.box[0] = width, t.swizzle = x, encode()): 0 1 0 0 1 1 1 1
(t.box[0] = width, t.swizzle = x, encode()): 0 1 1 0 1 1 1 1
(t.box[0] = width, t.swizzle = x, encode()): 0 1 1 1 1 1 1 1
(t.interleave = x, encode()): 0 1 1 1
(t.rank = 3, t.interleave = x / 4, t.swizzle = x % 4, encode()): 0 0 0 0 0 0 0 0 0 0 0 0
(t.rank = 3, t.interleave = x, t.swizzle = 1, t.offset = 16, encode()): 0 0 1
(t.promotion = x, encode()): 0 0 0 0 1
(c.rank = x, encode()): 1 1 1 0 0 0 1
(c.channels = x, encode()): 1 1 0 0 1
(c.pixels = x, encode()): 1 0 0 1
(c.channels = 256, c.pixels = x, encode()): 0 0 1 1
(c.rank = rank, c.lower[0] = x, encode()): 1 0 0 0 0 0
(c.rank = rank, c.lower[0] = x, encode()): 1 1 1 0 0 0
(c.rank = rank, c.lower[0] = x, encode()): 1 1 1 1 1 0
(c.rank = rank, c.upper[0] = x, encode()): 0 0 0 0 0 1
(c.rank = rank, c.upper[0] = x, encode()): 0 0 0 1 1 1
(c.rank = rank, c.upper[0] = x, encode()): 0 1 1 1 1 1
(c.lower[axis] = 1, c.upper[axis] = 1 - x, encode()): 0 0 0 1 1
(c.lower[axis] = 1, c.upper[axis] = 1 - x, encode()): 0 1 1 1 1
(c.step[1] = x, encode()): 1 0 1
(c.channels = channels, c.swizzle = x, encode()): 0 0 0 0 1
(c.channels = channels, c.swizzle = x, encode()): 0 1 0 0 1
(c.channels = channels, c.swizzle = x, encode()): 0 1 1 1 1
(c.channels = channels, c.interleave = 1 + x / 4, c.swizzle = x % 4, encode()): 1 1 1 1 1 1 1 1
(c.channels = channels, c.interleave = 1 + x / 4, c.swizzle = x % 4, encode()): 0 0 0 0 0 0 0 0
(c.channels = channels, c.interleave = 1 + x / 4, c.swizzle = x % 4, encode()): 0 0 0 0 0 0 0 0
(c.channels = channels, c.interleave = 1 + x / 4, c.swizzle = x % 4, encode()): 0 0 0 0 0 0 0 0
(encode(), DRIVER(cuTensorMapReplaceAddress)(&map, (char*)device + 64)): 0
THEN(DRIVER(cuDeviceGetAttribute)(&number, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0), number: 1
THEN(DRIVER(cuMemGetAllocationGranularity)(&size, &usual, CUmemAllocationGranularity_flags(x)), size): 2097152 2097152 -1
DRIVER(cuMemAddressReserve)(&address, x, 0, 0, 0): 1 1 1 0
THEN(DRIVER(cuMemAddressReserve)(&address, PAGE, x, 0, 0), address % x + address % PAGE): 0 -1 0 -1 0
DRIVER(cuMemAddressReserve)(&address, PAGE, 0, x, 0): 1 1
DRIVER(cuMemAddressReserve)(&address, PAGE, 0, 0, 1): 1
DRIVER(cuMemCreate)(&small, x, &usual, 0): 1 1 2
DRIVER(cuMemCreate)(&small, PAGE, &usual, 1): 1
(wish = usual, wish.type = CUmemAllocationType(x), DRIVER(cuMemCreate)(&small, PAGE, &wish, 0)): 1 1
(wish = usual, wish.location.id = x, DRIVER(cuMemCreate)(&small, PAGE, &wish, 0)): 101 101
(wish = usual, wish.location.type = CU_MEM_LOCATION_TYPE_INVALID, DRIVER(cuMemCreate)(&small, PAGE, &wish, 0)): 1
THEN(DRIVER(cuMemGetAllocationPropertiesFromHandle)(&wish, small), 10 * wish.type + wish.location.type): 11
DRIVER(cuMemMap)(address, x, 0, large, 0): 1 801 801 801
DRIVER(cuMemMap)(address, PAGE, PAGE, large, 0): 801
DRIVER(cuMemMap)(address, PAGE, 0, small, 1): 1
DRIVER(cuMemMap)(address, PAGE, 0, 0, 0): 1
DRIVER(cuMemMap)(address + x, 2 * PAGE, 0, large, 0): 1 0 1
DRIVER(cuMemMap)(address + x, PAGE, 0, small, 0): 0 0
access_at(address + x): 0 0 -1
DRIVER(cuMemsetD8)(address, 1, 8): 1
DRIVER(cuMemcpyDtoH)(own, address, 8): 1
allow(address, x, 3): 1 1 1 1 0
allow(address + 2 * PAGE, PAGE, 3): 1
allow(address, PAGE, 3, x): 1 1
THEN(allow(address + 5 * PAGE, PAGE, x), access_at(address + 5 * PAGE)): 0 1 -1 3 -1
DRIVER(cuMemsetD8)(address + PAGE - 4, 7, 8): 0
THEN(DRIVER(cuMemcpyDtoH)(own, address + PAGE - 2, 4), own[0] + own[3]): 14
THEN(DRIVER(cuMemcpyDtoH)(own, address + 6 * PAGE - 1, 1), own[0]): 7
DRIVER(cuMemsetD8)(address + 3 * PAGE - 4, 7, 8): 1
THEN(DRIVER(cuMemGetAddressRange)(&device, &size, address + 2 * PAGE), (device - address + 10 * size) / PAGE): 21
THEN(DRIVER(cuPointerGetAttribute)(&number, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address), number): 2
DRIVER(cuMemFree)(address): 1
DRIVER(cuMemRelease)(large): 0
THEN(DRIVER(cuMemRetainAllocationHandle)(&other, (char*)address + PAGE + 8), other == large): 1
DRIVER(cuMemRetainAllocationHandle)(&other, (char*)address + 4 * PAGE): 1
DRIVER(cuMemRelease)(large): 0
DRIVER(cuMemAddressFree)(address, 8 * PAGE): 1
DRIVER(cuMemUnmap)(address + PAGE, x): 1 1 1
DRIVER(cuMemUnmap)(address + 4 * PAGE, PAGE): 0
DRIVER(cuMemUnmap)(address, 3 * PAGE): 0
DRIVER(cuMemsetD8)(address, 1, 8): 1
THEN(DRIVER(cuMemcpyDtoH)(own, address + 6 * PAGE - 1, 1), own[0]): 7
DRIVER(cuMemUnmap)(address + 4 * PAGE, 3 * PAGE): 0
DRIVER(cuMemUnmap)(address + 5 * PAGE, PAGE): 0
DRIVER(cuMemAddressFree)(address, x): 1 0 1
DRIVER(cuMemRelease)(0): 1
run(x): 0 1099511627776
run(3, 1): -1
THEN(DRIVER(cuGraphAddBatchMemOpNode)(&node, graph, nullptr, 0, &given), DRIVER(cuGraphNodeGetType)(node, &typ: 12
THEN(DRIVER(cuGraphBatchMemOpNodeGetParams)(node, &got), 10 * got.count + got.paramArray[2].writeValue.value): 36
THEN(DRIVER(cuGraphInstantiateWithFlags)(&executable, graph, 0), launch()): 6
(set(2, CU_STREAM_MEM_OP_WRITE_VALUE_64, 8, 7), THEN(DRIVER(cuGraphExecBatchMemOpNodeSetParams)(executable, no: 7
THEN(DRIVER(cuStreamEndCapture)(stream, &graph), size = 1, DRIVER(cuGraphGetNodes)(graph, &node, &size), DRIVE: 12
(set(0, x, 0, 0), run(1)): -1 -801 7 -1
(set(0, CU_STREAM_MEM_OP_WRITE_VALUE_64, x, 0), run(1)): -1 -1
)answers"
