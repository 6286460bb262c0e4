// about: kernels whose signatures hold dependent expressions have the symbols that g++ 12 gives them.
// expect: compiles
// ptx-has: _Z7guardedIfEN3lib4WhenIXsrNS0_5SmallIT_EE5valueEvE4typeEPS3_
// ptx-has: _Z5tiledI5ShapeLi6EEv4TileIXmlplT0_Li1EsrT_4rowsEES1_IXqulestS2_Lj8EngT0_Li2EEEPAdvT0_Li2E_S2_
// ptx-has: _Z6pairedIicEvT_4TileIXaa4fitsIS0_T0_Ent4fitsIS2_S0_EEE
namespace lib { template <bool, class T = void> struct When { using type = T; }; template <class T> struct Small { static constexpr bool value = true; }; }
template <int> struct Tile {};
struct Shape { static constexpr int rows = 4; };
template <class T> __global__ typename lib::When<lib::Small<T>::value>::type guarded(T*) {}
template <class T, int N> __global__ void tiled(Tile<(N + 1) * T::rows>, Tile<sizeof(T) <= 8u ? -N : 2>, T (*)[N / 2]) {}
template __global__ void guarded(float*);
template __global__ void tiled<Shape, 6>(Tile<28>, Tile<-6>, Shape (*)[3]);
namespace lib { template <class T, class U> constexpr bool fits = true; }
template <class T, class U> __global__ void paired(T, Tile<lib::fits<T, U> && !lib::fits<U, T>>) {}
template __global__ void paired<int, char>(int, Tile<0>);
