// expect: error 3 flexible
struct Table { int count; int items[]; };
__global__ void kernel(int* out) { static Table table = {2, {3, 4}}; *out = table.items[1]; }
