// The calls whose parameters differ between releases of the runtime. The build script reads these names too.
changed! {
    __cudaRegisterFatBinaryEnd cudaFuncGetAttributes cudaGetDeviceProperties cudaGetDriverEntryPoint
    cudaGetDriverEntryPoint_ptsz cudaGraphAddDependencies cudaGraphAddNode cudaGraphExecUpdate cudaGraphGetEdges
    cudaGraphInstantiate cudaGraphNodeGetDependencies cudaGraphNodeGetDependentNodes cudaGraphRemoveDependencies
    cudaMemAdvise cudaMemPrefetchAsync cudaMemPrefetchAsync_ptsz cudaMemcpyBatchAsync cudaMemcpyBatchAsync_ptsz
    cudaRuntimeGetVersion cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_ptsz cudaStreamUpdateCaptureDependencies
    cudaStreamUpdateCaptureDependencies_ptsz
}
