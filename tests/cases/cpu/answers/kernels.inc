R"answers(
after(0, ask, 0, x, 0): 1024 1024 2147483647 49152 32 65536 2048 9 0 233472 232448 -1
after(0, ask, 0, 1, -1): -101
after(1, ask, 0, 999, 0): 1
after(0, ask, 1, x, 0): 8388608 -215 2048 -1
(cudaDeviceSetLimit(cudaLimitStackSize, 4096), after(0, ask, 1, 0, 0)): 4096
after(0, ask, 2, 0, 0): 6000
after(0, ask, 3, 0, 0): 0
after(0, ask, 4, x, 0): -1 11 8 2 0
after(0, ask, 4, 32, x): 5 0
after(0, ask, 5, x, 0): 20000 0 256 90 90 -1 -1 -1
after(0, ask, 6, 0, 0): 1
THEN(after(0, transfer, x, 16), digest()): 2757497933 4175345437 287083472 3727887720
after(0, transfer, x, 4): 12 1 12 1
cudaLaunchKernelEx(&configuration, add, cells, 1): 801
THEN(cudaLaunchKernelEx(&configuration, add, cells, 1), !!attribute.val.deviceUpdatableKernelNode.devNode): 1
THEN(cudaGraphKernelNodeGetAttribute(node, attribute.id, &value), !memcmp(&value, &attribute.val, 4)): 1
value.deviceUpdatableKernelNode.devNode == attribute.val.deviceUpdatableKernelNode.devNode: 1
cudaGraphClone(&clone, graph): 801
cudaGraphInstantiate(&executable, graph): 0
cudaGraphInstantiate(&second, graph): 801
sum(): 1
THEN(after(0, update, value.deviceUpdatableKernelNode.devNode, x), sum()): 3 30 0 30 400
cudaGraphDestroyNode(node): 801
cudaGraphExecUpdate(executable, graph, &result): 801
reduced(x, x < 9 ? at : at / 4): 1461447953 2730780566 155222881 155222881 2517201109 2104671427 1461447953 3413861031 3413861031 1461447953 2730780566 155222881
reduced(x, x < 9 ? at : at / 4): 2730780566 2730780566 2730780566 2877594052 2730780566 1529578494 1843912561 2730780566 2730780566 3367600051 2730780566 2730780566
reduced(x, x < 9 ? at : at / 4): 2730780566 2730780566 2730780566 4124161343 2730780566 3599336491 2663202941 2730780566 2730780566 2663202941 2730780566 2730780566
reduced(x, x < 9 ? at : at / 4): 1461447953 2730780566 155222881 155222881 2517201109 2104671427 1461447953 3413861031 3413861031 1461447953 155222881 2730780566
reduced(x, x < 9 ? at : at / 4): 2730780566 2730780566 2730780566 2877594052 2730780566 1529578494 1843912561 2730780566 2730780566 3367600051 2730780566 2730780566
reduced(x, x < 9 ? at : at / 4): 2730780566 2730780566 2730780566 4124161343 2730780566 3599336491 2663202941 2730780566 2730780566 2663202941 2730780566 2730780566
)answers"
