// flags: -std=c++17 --extended-lambda
// expect: run
// A device lambda sees the alignment of a typedef that its host function declares.
#include <cstdio>

template <class F> __global__ void apply(F f, int *out) { f(out); }
template <class T> __global__ void read(T value, int *out) { out[3] = value.wide; }

int main() {
    typedef int Wide __attribute__((aligned(16)));
    using Narrow [[gnu::aligned(1)]] = long;
    struct Local { char c; Wide wide; Narrow narrow; };
    int *out;
    cudaMallocManaged(&out, 4 * sizeof *out);
    char tag = 1;
    Wide value = 7;
    apply<<<1, 1>>>([=] __device__(int *out) {
        struct Inner { char c; Narrow narrow; };
        out[0] = alignof(Wide) + sizeof(Inner), out[1] = sizeof(Local), out[2] = tag + value;
    }, out);
    read<<<1, 1>>>(Local{1, 5, 2}, out);
    cudaDeviceSynchronize();
    puts(out[0] == 16 + 9 && out[1] == 32 && out[2] == 8 && out[3] == 5 ? "ok" : "wrong");
}
