template <class T> __global__ void fill(T* out) { *out = 1; }
template <class T> void launch(T* out) { fill<<<1, 1>>>(out); }
template <class T> struct Filler { void operator()(T* out) { launch(out); } };

inline void directly(int* out) { fill<<<1, 1>>>(out); }
inline void through_a_function(float* out) { launch(out); }
struct Unused { void through_a_class(double* out) { Filler<double>()(out); } };
