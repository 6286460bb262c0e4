// expect: compiles
// ptx-has: .blocksareclusters
// ptx-has: .reqntid 256, 2, 1
// ptx-has: .reqnctapercluster 2, 1, 1
__global__ __block_size__((256, 2, 1), (2, 1, 1)) void kernel() {}
