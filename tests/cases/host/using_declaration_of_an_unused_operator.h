struct Unused {};
int operator<<(int, Unused);
namespace own { using ::operator<<; }
inline int shifted(int value) { using ::operator<<; return value << 1; }
