// about: compilers instantiate the bodies of templates in an order of their own, so a count made there is refused.
// flags: -std=c++20
// expect: error 8 is defined yet is not supported
template <int N> struct Reader { friend auto flag(Reader); };
template <int N> struct Setter { friend auto flag(Reader<N>) {} static constexpr int count = N; };

template <int Tag, int N = 0> __device__ constexpr auto next() {
  if constexpr (requires(Reader<N> reader) { flag(reader); }) return next<Tag, N + 1>();
  else return Setter<N>::count;
}

template <int Tag> __global__ void kernel(int* out) { *out = next<Tag>(); }

int main() {
  kernel<1><<<1, 1>>>(nullptr);
  kernel<2><<<1, 1>>>(nullptr);
}
