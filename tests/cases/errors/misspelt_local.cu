// expect: error 3 did you mean 'count'
__global__ void store(int *result, int count) {
    *result = cuont;
}
