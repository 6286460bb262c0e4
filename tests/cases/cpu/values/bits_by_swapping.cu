// flags: -std=c++17
// expect: run
// about: threads set four bits each of fresh memory by compare-and-swap loops, as CUTLASS fills its sub-byte tensors.
#include <cstdio>

template <class Word> __global__ void fill(Word* words) {
  const int per_word = 2 * sizeof(Word), shift = 4 * (threadIdx.x % per_word);
  Word *word = words + threadIdx.x / per_word, old, updated;
  do {
    old = *word;
    updated = Word(old & ~(15 << shift)) | Word(threadIdx.x % per_word << shift);
  } while (atomicCAS(word, old, updated) != updated);
}

template <class Word> bool is_filled() {
  Word *words, last;
  cudaMalloc(&words, 32);
  fill<<<1, 64>>>(words);
  return !cudaMemcpy(&last, words + 7, sizeof last, cudaMemcpyDeviceToHost) && last == Word(0x76543210);
}

int main() { puts(is_filled<unsigned short>() && is_filled<unsigned>() ? "ok" : "wrong"); }
