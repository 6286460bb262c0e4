// about: objects are made and destroyed in the host's order, across jumps, conditions and virtual bases.
// flags: -std=c++17
// expect: run
#include "both_sides.h"

struct Traced {
  Log& log;
  int id;
  BOTH Traced(Log& log, int id) : log(log), id(id) { NOTE(id); }
  BOTH Traced(const Traced& other) : log(other.log), id(other.id + 100) { NOTE(id); }
  BOTH ~Traced() { NOTE(-id); }
  BOTH explicit operator bool() const { return id % 2; }
};

BOTH Traced named(Log& log, int id) {
  Traced before(log, 8), result(log, id);
  if (id % 3 == 0) return result;
  Traced after(log, 9);
  return result;
}

struct Root {
  Log& log;
  BOTH Root(Log& log) : log(log) { NOTE(kind()); }
  BOTH virtual ~Root() { NOTE(-kind()); }
  BOTH virtual int kind() const { return 1; }
  BOTH virtual Root* self() { return this; }
};
struct Left : virtual Root {
  int left = 20;
  BOTH Left(Log& log) : Root(log) { NOTE(static_cast<Root*>(this)->kind()); }
  BOTH ~Left() { NOTE(-static_cast<Root*>(this)->kind()); }
  BOTH int kind() const override { return left; }
};
struct Right : virtual Root {
  int right = 30;
  BOTH Right(Log& log) : Root(log) { NOTE(kind()); }
  BOTH int plain(int x) { return right + x; }
};
struct Diamond : Left, Right {
  BOTH Diamond(Log& log) : Root(log), Left(log), Right(log) { NOTE(kind()); }
  BOTH int kind() const override { return left + right; }
  BOTH Diamond* self() override { return this; }
};

struct Counted {
  int Right::*member;
  BOTH ~Counted() {}
};

BOTH void compute(Log& log, int one) {
  for (int n = 0; n < 3; ++n) NOTE(n == one ? Traced(log, 1).id : n && Traced(log, 2) || Traced(log, 3));
  int rounds = 0;
again:
  {
    const Traced& kept = Traced(log, 4 + rounds);
    if (rounds++ < one) goto again;
    while (Traced tested{log, kept.id + rounds++}) {
      Traced inner = tested;
      if (inner) goto out;
    }
  }
out:
  NOTE(named(log, one).id);
  { Traced row[2][2] = {{{log, 10}, {log, 11}}, {{log, 12}, {log, 13}}}; }

  Diamond* diamond = new Diamond(log);
  Root* root = diamond;
  NOTE(root->self() == root), NOTE(diamond->self()->right);
  int (Diamond::*method)(int) = &Right::plain;
  int (Root::*dynamic)() const = &Root::kind;
  NOTE((diamond->*method)(one)), NOTE((root->*dynamic)()), NOTE(method == nullptr);
  delete root;

  Counted* counted = new Counted[2 + one]();
  NOTE(counted[2].member == nullptr);
  delete[] counted;
  static int initialised_once = one * 5;
  NOTE(initialised_once);
}
