// expect: error 4 constructor
struct Tile { __device__ Tile() {} };
void prepare() {
    Tile tile;
}
