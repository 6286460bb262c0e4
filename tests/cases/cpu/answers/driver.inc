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
)answers"
