// about: g++ and clang instantiate `Cell<Tag>` where the unused template names it, and nvcc does not. A variable has it.
// flags:
// expect: error 6 has the type 'int' on the host but 'float' on the device
struct Tag {};
template <class T> int storage(T);
template <class T> struct Cell { decltype(storage(T{})) value; };
template <class T> void unused() { decltype(Cell<Tag>::value) early; }
float storage(Tag);

__constant__ Cell<Tag> cells[2][3];
int main() {}
