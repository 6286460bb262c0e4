// about: a device lambda finds the innermost declaration of a name in every kind of statement.
// flags: -std=c++20 --extended-lambda -Xcompiler -Wall,-Wextra,-Werror
// expect: run
#include "on_device.h"
#include <cstdio>
#include <map>
#include <stdexcept>

constexpr int n = -1;
int failures;
#define EXPECT(want) (on_device([=] __device__ () -> int { return n; }) != (want) && printf("line %d\n", __LINE__) && ++failures)

struct Types { using Number = int; static int call(int) { return 0; } };
template <class T> struct Members {
  int value;
  Members(int n) try : value(EXPECT(11)) { } catch (int) { }
  static int run(int n);
  struct Inner { int run(int n) const; };
};
template <class U> int Members<U>::run(int n) { return EXPECT(12); }
template <class U> int Members<U>::Inner::run(int n) const { return EXPECT(13); }
template <class T> struct Members<T*> { int run(int); };
template <class T> int Members<T*>::run(int n) { return EXPECT(14); }

int main(int argc, char**) {
  EXPECT(-1);
  if (int n = argc; n < 0) { } else if (argc) EXPECT(1);
  while (int n = 2 * argc) { EXPECT(2); break; }
  switch (int n = 3 * argc) { case 0 ? 1 : 2: break; default: EXPECT(3); }
  switch (argc) { case 1 ? 1 : 2: int n; n = 4; EXPECT(4); }
  for (int n = 5 * argc, turn = 0; EXPECT(5), turn < 1; EXPECT(5), ++turn) do EXPECT(5); while (EXPECT(5));
  for (int n : {6 * argc}) EXPECT(6);
  try { throw 7; } catch (const std::exception&) { } catch (int n) { EXPECT(7); }
  { using Alias = Types; int eight = 8; Alias::Number &n = eight; EXPECT(8); }
  { Types::Number (n)(9); Types::call(n); EXPECT(9); }
  { int result = __extension__({ int n = 10 * argc; EXPECT(10); }); (void)result; }
  { again: int n = 15 * argc; if (EXPECT(15) && !argc) goto again; }
  [n = 16 * argc] { EXPECT(16); }();
  [](auto n) { [&] { EXPECT(17); }(); }(17);
  struct Local { static void run(int n) { EXPECT(18); } };
  Local::run(18);
  Members<char>(11), Members<char>::run(12), Members<char>::Inner().run(13), Members<char*>().run(14);
  EXPECT(-1);
  if (!failures) puts("ok");
}
