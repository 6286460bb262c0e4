// expect: compiles
// ptx-has: st.global.v2.f32
// ptx-lacks: ld.global.f32
// Both pointers come from one array. Only the promise lets the second load pass the first store, and join the first load.
__global__ void rows(float2* matrix, int from_row, int n) {
  for (int row = 0; row < n; row++) {
    float2* __restrict__ to = matrix + row * 64;
    const float2* __restrict__ from = matrix + from_row * row;
    to->x = from->x + 1;
    to->y = from->y + from->x;
  }
}
