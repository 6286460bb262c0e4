R"answers(
cudaMalloc(&p, 8): 9001 9001 9001 0 9001 0
cudaMallocHost(&p, 8): 9001 9001 9001 0 9001 0
cudaMallocManaged(&p, 8): 9001 9001 9001 0 9001 0
cudaMallocArray(&array, &bytes, 4, 4): 9001 9001 9001 0 9001 0
cudaFreeArray(array): 9001 9001 9001 0 9001 0
cudaFree(p): 9001 9001 9001 0 9001 0
cudaFree(nullptr): 9001 9001 9001 0 9001 0
cudaFreeHost(p): 9001 9001 9001 0 9001 0
cudaHostRegister(own, 64, 0): 9001 9001 9001 0 9001 0
cudaHostUnregister(own): 9001 9001 9001 0 9001 0
cudaMemGetInfo(&count, &count): 0 0 0 0 0 0
cudaPointerGetAttributes(&about, device): 0 0 0 0 0 0
cudaMemcpy(device, own, 8, cudaMemcpyDefault): 9061 0 0 0 0 0
cudaMemcpy(own, device, 8, cudaMemcpyDefault): 9061 0 0 0 0 0
cudaMemcpyToSymbol(table, own, 8): 9061 0 0 0 0 0
cudaMemset(device, 0, 8): 9061 0 0 0 0 0
cudaMemsetAsync(device, 0, 8): 9061 0 0 0 0 0
cudaMemcpyAsync(own, device, 8, cudaMemcpyDefault, stream): 0 0 0 0 0 0
cudaMemcpyAsync(own, device, 8, cudaMemcpyDefault, second): 0 0 0 0 0 0
cudaMallocAsync(&p, 8, stream): 0 0 0 0 0 0
cudaMallocAsync(&p, 8, second): 9001 9001 9001 0 9001 0
cudaFreeAsync(p, stream): 10 10 10 10 10 10
cudaFreeAsync(p, second): 9001 9001 9001 0 9001 0
cudaMemPrefetchAsync(managed, 8, {cudaMemLocationTypeDevice, 0}, 0, stream): 9001 9001 9001 9001 9001 9001
cudaStreamAttachMemAsync(stream, managed): 9001 9001 9001 9001 9001 9001
LAUNCH(nothing<<<1, 1>>>()): 9061 0 0 0 0 0
LAUNCH(nothing<<<1, 1, 0, second>>>()): 0 0 0 0 0 0
LAUNCH(nothing<<<1, 2000, 0, stream>>>()): 11 11 11 11 11 11
LAUNCH(nothing<<<1, 1, 0, cudaStreamPerThread>>>()): 0 0 0 0 0 0
cudaDeviceSynchronize(): 9001 9001 9001 9001 9001 9001
cudaStreamSynchronize(stream): 9001 9001 9001 9001 9001 9001
cudaStreamSynchronize(second): 9001 9001 9001 0 9001 0
cudaStreamSynchronize(nullptr): 9061 9001 9001 0 9001 0
cudaStreamQuery(stream): 9001 9001 9001 9001 9001 9001
cudaStreamQuery(second): 9001 9001 9001 0 9001 0
cudaStreamQuery(nullptr): 9061 9001 9001 0 9001 0
cudaStreamIsCapturing(nullptr, &status): 9060 0 0 0 0 0
cudaStreamGetFlags(stream, &flags): 9001 9001 9001 9001 9001 9001
cudaStreamGetPriority(stream, &number): 0 0 0 0 0 0
cudaStreamGetId(stream, &id): 9001 9001 9001 9001 9001 9001
cudaStreamCreate(&made): 0 0 0 0 0 0
cudaStreamDestroy(second): 0 0 0 0 0 0
cudaEventQuery(event): 9071 9071 9071 9071 9071 9071
cudaEventSynchronize(event): 9071 9071 9071 9071 9071 9071
cudaEventElapsedTime(&time, old_event, event): 9070 9070 9070 9070 9070 9070
cudaEventQuery(old_event): 9001 9001 9001 0 9001 0
cudaEventSynchronize(old_event): 9001 9001 9001 0 9001 0
cudaEventElapsedTime(&time, old_event, old_event): 0 0 0 0 0 0
cudaEventRecord(event, nullptr): 9061 0 0 0 0 0
cudaEventDestroy(event): 0 0 0 0 0 0
cudaStreamWaitEvent(stream, old_event): 9051 9051 9051 9051 9051 9051
cudaStreamWaitEvent(stream, old_event, cudaEventWaitExternal): 0 0 0 0 0 0
cudaStreamWaitEvent(second, event): 0 0 0 0 0 0
cudaStreamWaitEvent(nullptr, event): 9061 9061 9061 9061 9061 9061
cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0): 9001 9001 9001 9001 9001 9001
cudaLaunchHostFunc(stream, host.fn, nullptr): 0 0 0 0 0 0
cudaFuncGetAttributes(&about, nothing): 0 0 0 0 0 0
cudaDeviceSetLimit(cudaLimitStackSize, 1024): 9001 9001 9001 0 9001 0
cudaGraphLaunch(replay, stream): 9001 9001 9001 9001 9001 9001
cudaGraphLaunch(replay, second): 0 0 0 0 0 0
cudaGraphInstantiate(&replay, other): 9001 9001 9001 0 9001 0
(cudaStreamQuery(stream), state(stream)): 2
LAUNCH(nothing<<<1, 1, 0, stream>>>()): 901
cudaEventRecord(event, stream): 901
cudaStreamSynchronize(stream): 900
cudaMalloc(&p, 8): 900
cudaStreamEndCapture(stream, &graph): 901
graph == nullptr: 1
state(stream): 0
cudaStreamEndCapture(second, &graph): 903
state(stream): 2
cudaStreamEndCapture(stream, &graph): 901
cudaEventQuery(event): 1
cudaEventSynchronize(event): 1
cudaStreamWaitEvent(second, event): 1
cudaStreamWaitEvent(second, event): 902
cudaStreamEndCapture(second, &graph): 901
cudaStreamEndCapture(stream, &graph): 901
cudaStreamEndCapture(stream, &graph): 904
state(second): 0
THEN(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &tails, nullptr, &count), count): 2
cudaGraphDestroy(graph): 401
cudaGraphInstantiate(&replay, graph): 900
cudaGraphClone(&other, graph): 0
cudaGraphAddEmptyNode(&node, graph, tails, 1): 0
THEN(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, x), (cudaStreamGetCaptureInfo(stream, &sta: -901 -901 -901
cudaStreamEndCapture(stream, &graph): 901
cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1, 0): 401
(nothing<<<1, 1, 0, stream>>>(), cudaStreamEndCapture(stream, &graph), edges()): 3
cudaStreamEndCapture(stream, nullptr): 0
state(stream): 0
[] { int code; return std::thread([&] { code = cudaStreamEndCapture(stream, &graph); }).join(), code; }(): 908
state(stream): 0
cudaStreamEndCapture(stream, &graph): 401
cudaMalloc(&p, 8): 0
cudaStreamDestroy(stream): 0
cudaMalloc(&p, 8): 0
THEN(add(graph, x), THEN(cudaGraphNodeGetType(node, &type), type)): 0 1 2 3 4 5 6 7 10
(add(graph, x), cudaGraphKernelNodeGetParams(node, &launch)): 0 1 1 1 1 1 1 1 1
(add(graph, x), cudaGraphHostNodeSetParams(node, &host)): 1 1 1 0 1 1 1 1 1
(add(graph, x), cudaGraphClone(&other, graph)): 0 0 0 0 0 0 0 0 801
(add(graph, x), cudaGraphCreate(&other, 0), cudaGraphAddChildGraphNode(&first, other, 0, 0, graph)): 0 0 0 0 0 0 0 0 801
(add(graph, x), cudaGraphDestroyNode(node)): 0 0 0 0 0 0 0 0 801
(add(graph, 1), cudaGraphMemcpyNodeGetParams(node, &copy), 1000 * copy.kind + 100 * copy.extent.depth + 10 * c: 4118
cudaGraphAddEmptyNode(&node, graph, &last, 1): 1
cudaGraphAddEmptyNode(&node, graph, nullptr, 1): 1
cudaGraphAddEmptyNode(&node, nullptr, nullptr, 0): 1
(nodes[0] = nodes[1] = first, cudaGraphAddEmptyNode(&node, graph, nodes, 2)): 1
cudaGraphAddDependencies(graph, &first, &last, nullptr, 1): 0 1
cudaGraphAddDependencies(graph, &first, &first, nullptr, 1): 1
cudaGraphAddDependencies(graph, &last, &first, nullptr, 1): 0
cudaGraphInstantiate(&replay, graph): 1
cudaGraphRemoveDependencies(graph, &last, &first, nullptr, 1): 0 1
THEN(cudaGraphGetNodes(graph, (nodes[7] = first, nodes), &(count = x)), 10 * count + !nodes[7]): -1 10 20 21
cudaGraphGetNodes(graph, nodes, nullptr): 1
cudaGraphGetEdges(graph, nodes, nullptr, nullptr, &(count = 1)): 1
cudaGraphNodeFindInClone(&node, first, other): 1
(launch = kernel, launch.blockDim = x, cudaGraphAddKernelNode(&node, graph, 0, 0, &launch)): 1 0 1
(launch = kernel, launch.sharedMemBytes = 50000, cudaGraphAddKernelNode(&node, graph, 0, 0, &launch)): 1
(launch = kernel, launch.func = nullptr, cudaGraphAddKernelNode(&node, graph, 0, 0, &launch)): 98
(pattern = fill, pattern.elementSize = x, cudaGraphAddMemsetNode(&node, graph, 0, 0, &pattern)): 1 0 0 1 0 1 1 1 1
(pattern = fill, pattern.width = x, cudaGraphAddMemsetNode(&node, graph, 0, 0, &pattern)): 1 0 1
(pattern = fill, pattern.height = x, cudaGraphAddMemsetNode(&node, graph, 0, 0, &pattern)): 1 1
(pattern = fill, pattern.dst = (char*)device + 1, cudaGraphAddMemsetNode(&node, graph, 0, 0, &pattern)): 1
(pattern = fill, pattern.elementSize = 1, pattern.value = 256, cudaGraphAddMemsetNode(&node, graph, 0, 0, &pat: 0
cudaGraphAddMemcpyNode1D(&node, graph, 0, 0, device, own, x, cudaMemcpyDefault): 1 0 1
cudaGraphAddHostNode(&node, graph, 0, 0, &none): 1
cudaGraphAddEventRecordNode(&node, graph, 0, 0, nullptr): 1
THEN(cudaGraphInstantiateWithFlags(&replay, graph, x), (cudaGraphExecGetFlags(replay, &flags), flags)): 0 1 -1 4 -1 0 -1
cudaGraphLaunch(nullptr, stream): 1
cudaGraphDestroy(nullptr): 1
cudaGraphExecDestroy(nullptr): 1
(add(graph, 4), cudaGraphChildGraphNodeGetGraph(node, &other), cudaGraphDestroy(other)): 1
cudaUserObjectCreate(&object, own, host.fn, 1, x): 1 0
cudaUserObjectCreate(&object, own, host.fn, 0, 1): 1
(start(x), add(other, x, variant), update()): 0 0 0 0 0 0 0 0 0
(start(x), add(other, x, variant), update()): 0 0 0 0 0 0 0 0 0
(start(x), add(other, x, variant), update()): 0 0 91051 0 91031 0 0 0 0
(start(0), add(other, x), update()): 0 91031 91031 91031 91031 91031 91031 91031 91031
(start(0), add(other, 0), cudaGraphAddEmptyNode(&last, other, 0, 0), update()): 91020
(start(0), cudaGraphCreate(&other, 0), update()): 91020
cudaGraphExecUpdate(replay, graph, nullptr): 0
(start(x), cudaGraphNodeSetEnabled(replay, first, 0)): 0 0 0 1 1 1 1 1 1
(start(x), THEN(cudaGraphNodeGetEnabled(replay, first, &enabled), enabled)): 1 1 1 -1 -1 -1 -1 -1 -1
(start(0), cudaGraphNodeSetEnabled(replay, first, 0), add(other, 0), update(), cudaGraphNodeGetEnabled(replay,: 0
(start(x), cudaGraphExecKernelNodeSetParams(replay, first, &kernel)): 0 1 1 1 1 1 1 1 1
(start(0), add(other, 0), cudaGraphExecKernelNodeSetParams(replay, node, &kernel)): 1
(start(0), add(other, 0), update(), cudaGraphExecKernelNodeSetParams(replay, node, &kernel)): 1
cudaGraphExecKernelNodeSetParams(replay, first, &kernel): 0
(start(1), cudaGraphExecMemcpyNodeSetParams1D(replay, first, device, sources[x], 16, cudaMemcpyDefault)): 0 0 0 0
(start(1), cudaGraphExecMemcpyNodeSetParams1D(replay, first, device, pinned, 0, cudaMemcpyDefault)): 1
(start(2), pattern.pitch = 256, pattern.height = x, cudaGraphExecMemsetNodeSetParams(replay, first, &pattern)): 0 1
(start(4), add(other, x), cudaGraphExecChildGraphNodeSetParams(replay, first, other)): 0 910
THEN(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttributeType(x), &used), used): 0 0 0 0
cudaGraphLaunch(replay, stream): 0 1
THEN(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttributeType(x), &used), used): 33554432 33554432 33554432 33554432 -1
cudaFree(memory.dptr): 0
cudaFree(memory.dptr): 1
cudaGraphLaunch(replay, stream): 0
cudaFreeAsync(memory.dptr, stream): 0
THEN(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttributeType(x), &used), used): 0 33554432 0 33554432
cudaGraphInstantiate(&again, graph): 801
(cudaGraphExecDestroy(replay), cudaGraphInstantiate(&again, graph)): 0
cudaGraphLaunch(replay, stream): 0 0
cudaGraphAddMemFreeNode(&node, graph, &first, 1, device): 1
cudaGraphAddMemFreeNode(&node, graph, nullptr, 0, memory.dptr): 0
cudaGraphAddMemFreeNode(&last, graph, &first, 1, memory.dptr): 0 1
(cudaGraphCreate(&other, 0), cudaGraphAddMemFreeNode(&node, other, nullptr, 0, memory.dptr)): 1
(cudaGraphAddEmptyNode(&node, graph, &first, 1), cudaGraphRemoveDependencies(graph, &first, &node, nullptr, 1): 801
cudaGraphAddMemFreeNode(&node, other, nullptr, 0, memory.dptr): 0
(cudaGraphInstantiate(&again, other), cudaGraphLaunch(replay, stream), cudaGraphLaunch(again, stream)): 0
cudaGraphLaunch(again, stream): 1
(memory.bytesize = 0, add(graph, 8)): 1
(memory = {}, memory.bytesize = 8, add(graph, 8)): 1
(fresh(), attach(type, x)): -1 0 0 -1
(fresh(), attach(type, x)): -1 0 -1 -1
(fresh(), attach(type, x)): -1 0 0 0
(fresh(), attach(type, x)): -1 -1 -1 -1
cudaGraphConditionalHandleCreate(&handle, graph, 0, x): 0 0 1
(fresh(), cudaGraphInstantiate(&replay, graph)): 1
attach(0, 1): 0 -1
cudaGraphClone(&other, graph): 801
cudaGraphAddHostNode(&first, body, 0, 0, &host): 0
cudaGraphAddEventRecordNode(&first, body, 0, 0, event): 0
cudaGraphAddMemAllocNode(&first, body, 0, 0, &memory): 0
cudaGraphInstantiate(&replay, graph): 1
cudaGraphInstantiate(&replay, graph): 0 801
(cudaGraphCreate(&other, 0), cudaGraphAddChildGraphNode(&first, other, 0, 0, graph)): 801
cudaGraphInstantiate(&replay, body): 801
(add(graph, x), cudaGraphEventRecordNodeGetEvent(node, &found)): 1 1 1 1 1 1 1 0 1
(add(graph, x), cudaGraphEventWaitNodeSetEvent(node, event)): 1 1 1 1 1 1 0 1 1
(add(graph, x), cudaGraphHostNodeGetParams(node, &call)): 1 1 1 0 1 1 1 1 1
(add(graph, x), cudaGraphMemsetNodeGetParams(node, &pattern)): 1 1 0 1 1 1 1 1 1
(add(graph, x), THEN(cudaGraphMemAllocNodeGetParams(node, &block), block.bytesize)): -1 -1 -1 -1 -1 -1 -1 -1 64
(add(graph, x), cudaGraphMemcpyNodeSetParams1D(node, device, own, 8, cudaMemcpyDefault)): 1 0 1 1 1 1 1 1 1
(add(graph, x), cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributePriority, &value)): 0 1 1 1 1 1 1 1 1
(start(x), cudaGraphExecEventRecordNodeSetEvent(replay, node, event)): 1 1 1 1 1 1 1 0 1
(start(x), cudaGraphExecHostNodeSetParams(replay, node, &host)): 1 1 1 0 1 1 1 1 1
(add(graph, 0), cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeID(x), &value)): 1 0 0 1 0 0 1 1 0 0 0 1 1 0 0 1 1
(add(graph, 0), value = {}, cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeID(x), &value)): 1 0 0 1 0 0 1 1 0 0 0 1 1 0 0 1 0
cudaGraphAddMemcpyNodeToSymbol(&node, graph, 0, 0, table, own, x, 0, cudaMemcpyDefault): 1 0 0 1
cudaGraphAddMemcpyNodeFromSymbol(&node, graph, 0, 0, device, table, 8, 0, cudaMemcpyKind(x)): 21 21 0 0 0
(start(1), cudaGraphExecMemcpyNodeSetParams1D(replay, node, pinned, device, 8, cudaMemcpyDeviceToHost)): 1
(start(1), cudaGraphExecMemcpyNodeSetParamsToSymbol(replay, node, table, pinned, 8, 0, cudaMemcpyDefault)): 0
(start(0), cudaGraphDestroyNode(node), cudaGraphLaunch(replay, stream)): 0
(start(4), cudaGraphDestroy(graph), cudaGraphLaunch(replay, stream)): 0
(start(0), cudaGraphUpload(replay, stream)): 0
cudaGraphUpload(nullptr, stream): 1
(add(graph, 0), first = node, cudaGraphAddEmptyNode(&last, graph, &first, 1), THEN(cudaGraphNodeGetDependencie: 1
THEN(cudaGraphNodeGetDependentNodes(first, nullptr, nullptr, &(count = 0)), count): 1
cudaGraphKernelNodeCopyAttributes(last, first): 1
cudaGraphDebugDotPrint(graph, "/no/such/folder/graph.dot", 0): 304
(wishes = {(unsigned long long)x, stream}, 10 * cudaGraphInstantiateWithParams(&replay, graph, &wishes) + wish: 0 0 0 13 0 11
(add(graph, 3), wishes = {cudaGraphInstantiateFlagDeviceLaunch}, 10 * cudaGraphInstantiateWithParams(&replay, : 13
(cudaGraphCreate(&graph, 0), cudaGraphInstantiate(&replay, graph, cudaGraphInstantiateFlagDeviceLaunch)): 1
connect(from, to, {(unsigned char)(x % 4), 0, (unsigned char)(x / 4)}): 0 1 0 1 1 0 0 1
connect(from, to, {(unsigned char)(x % 4), 0, (unsigned char)(x / 4)}): 0 1 1 1 1 1 1 1
connect(from, to, {(unsigned char)(x % 4), 0, (unsigned char)(x / 4)}): 0 1 0 1 1 1 1 1
connect(from, to, {(unsigned char)(x % 4), 0, (unsigned char)(x / 4)}): 0 1 1 1 1 1 1 1
connect(0, 0, {0, 1, 0}): 1
(connect(0, 0, {1, 0, 1}), cudaGraphGetEdges(graph, &first, &last, nullptr, &(count = 1))): 402
cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttributeType(x), &bytes): 1 0 1 0 1
(bytes = 1, cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &bytes)): 1
cudaUserObjectRetain(object, x): 1 0 1
cudaUserObjectRelease(object, x): 1 0
cudaGraphRetainUserObject(graph, object, 1, x): 0 0 1
cudaGraphReleaseUserObject(graph, object, x): 1 0
(with(graph, id, values[x / 2]), cudaGraphInstantiate(&replay, graph), with(other, id, values[x % 2]), update(: 0 91008 91008 0
(with(graph, id, values[x / 2]), cudaGraphInstantiate(&replay, graph), with(other, id, values[x % 2]), update(: 0 0 0 0
(with(graph, id, values[x / 2]), cudaGraphInstantiate(&replay, graph), with(other, id, values[x % 2]), update(: 0 0 0 0
(copy(graph, 0, before), cudaGraphInstantiate(&replay, graph), copy(other, x / 4, x % 4), update()): 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
(copy(graph, 0, before), cudaGraphInstantiate(&replay, graph), copy(other, x / 4, x % 4), update()): 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
(copy(graph, 0, before), cudaGraphInstantiate(&replay, graph), copy(other, x / 4, x % 4), update()): 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
(pair(graph, false), cudaGraphInstantiate(&replay, graph), pair(other, x), update()): 0 0
)answers"
