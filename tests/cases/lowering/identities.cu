// about: which object a name, a parameter or a pointer to member means is as on the host.
// flags: -std=c++17
// expect: run
#include "both_sides.h"

struct Counted {
  int* moves;
  BOTH Counted(int* moves) : moves(moves) {}
  BOTH Counted(Counted&& other) : moves(other.moves) { ++*moves; }
};
struct Holder {
  Counted held;
  BOTH Holder(Counted given) : held(static_cast<Counted&&>(given)) {}
};
struct Heir : Holder {
  using Holder::Holder;
};

struct First {
  int a = 1;
  BOTH virtual int one() { return a; }
  BOTH virtual int two() { return 2 * a; }
};
struct Second {
  int b = 10;
  BOTH virtual int three() { return 3 * b; }
  BOTH int plain() { return b; }
  BOTH int other() { return -b; }
};
struct Both : First, Second {};

struct Flags {
  int low : 3, high : 9, whole;
};

class Base {
 public:
  int value = 4;
};
class Narrow : Base {
 public:
  Base::value;
};

enum alignas(4) Small : char { small };

template <class T, class U = void> struct Box {};
template <class T> struct Arity { static constexpr int value = 0; };
template <template <class> class C, class T> struct Arity<C<T>> { static constexpr int value = 1; };

struct Node {
  int x = 7;
  BOTH Node* operator->() { return this; }
};

BOTH int hash(const char* text) {
  int sum = 0;
  while (*text) sum = (31 * sum + *text++) % 1000003;
  return sum;
}

template <class T, int N> struct Named {
  template <class U> BOTH static int get(const T*, U&) { return hash(__PRETTY_FUNCTION__); }
};

#define SIGN(x) ({ __label__ done; int sign = 0; if (!(x)) goto done; sign = (x) > 0 ? 1 : -1; done: sign; })

BOTH void compute(Log& log, int one) {
  const int fixed = 3;
  NOTE([&] { return &fixed; }() == &fixed);
  NOTE([=](const int* outer) { const int& copy = fixed; return &copy == outer; }(&fixed));
  NOTE([&] { return [&] { return &fixed; }(); }() == &fixed);
  int wide[20] = {};
  auto measure = [=](auto count) { return sizeof(wide) * count; };
  NOTE(measure(2)), NOTE(sizeof measure);

  const char *first = "same", *second = "same";
  NOTE(first == second);

  int moves = 0;
  Heir heir{Counted(&moves)};
  NOTE(moves);

  Both both;
  int (Both::*members[])() = {&Both::one, &Both::two, &Both::three, &Both::plain, &Both::other, nullptr};
  for (int n = 0; n < 5 * one; ++n) NOTE((both.*members[n])()), NOTE(members[n] == members[5]), NOTE(!members[n]);
  long long words[6];
  memcpy(words, members, sizeof words);
  for (long long word : words) NOTE(word);

  Flags flags = {1, 2, 3};
  (one ? flags.low : flags.high) = 2;
  (one > 1 ? flags.low : flags.high) += 100;
  NOTE((one ? flags.high : flags.whole)++), NOTE(flags.low), NOTE(flags.high);

  NOTE(Narrow().value), NOTE(alignof(Small));
  NOTE(Arity<Box<int>>::value), NOTE(Arity<Box<int, int>>::value);
  int through(Node()->x);
  NOTE(through), NOTE(SIGN(one) + 2 * SIGN(-one));
  NOTE(Named<char, 2>::get("", one));
}
