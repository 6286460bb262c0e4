#include <cstdio>

extern "C" int compute(int x);

int main() { std::printf("%d\n", compute(14)); }
