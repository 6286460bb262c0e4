// about: a default argument has the rights of its function, and `__func__` is an operand like any other.
// expect: compiles
class Secret {
  static constexpr int value = 5;
  friend constexpr int plain(int);
};
constexpr int plain(int value = Secret::value) { return value; }
static_assert(plain() == 5, "");

constexpr int name_length() { return sizeof(__func__); }
static_assert(name_length() == 12, "");
