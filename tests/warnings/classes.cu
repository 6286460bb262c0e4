#include <utility>
#define D __device__
D void use(const void*);

struct Base {
  D virtual void draw(int);
  D virtual void move(int);
  D virtual void move(float);
  D virtual int size() const;
  D virtual int area() const;
};
struct Hides : Base { D void draw(float); };                    // overloaded-virtual
struct Partial : Base { D void move(int) override; };           // overloaded-virtual
struct Names : Base { using Base::draw; D void draw(float); };
struct Mixed : Base {
  D int size() const override;
  D int area() const;                                           // missing-override
};
struct Abstract {
  D Abstract() { start(); }                                     // pure-virtual-call
  D virtual void start() = 0;
};
D void makes() { struct Real : Abstract { D void start() override {} } real; use(&real); }

struct Flags { int on : 1; };                                   // odd-bit-field
struct Wide { char bits : 9; };                                 // odd-bit-field
struct Small { unsigned bits : 2; };
D void fields(Flags flags, Wide wide, Small* small) {
  small->bits = flags.on + wide.bits;
  small->bits = 3;
  small->bits = 7;                                              // overflow
}

struct Defaulted { __host__ D Defaulted() = default; int n; };  // attributes
inline __global__ void inline_kernel() {}                       // attributes
void launches() { inline_kernel<<<1, 1>>>(); }

class Keeper {
  int spare;                                                    // unused-member
  const int& kept;
 public:
  D Keeper(int value) : kept(value) {}                          // returned-local
  D int get() const { return kept; }
};
struct Triple { int x, y, z; };
struct Owner { D Owner(); D Owner(Owner&&); D Owner& operator=(Owner&&); };
D Owner objects(void* untyped, Triple* triple) {
  *triple = {Keeper(1).get(), 2};                               // missing-field-initializers
  *triple = {};
  Owner function();                                             // empty-declaration
  int* cells = new int[4];
  use(cells);
  delete cells;                                                 // wrong-delete
  delete untyped;                                               // delete-incomplete
  Owner owner;
  owner = std::move(owner);                                     // self-assignment
  return std::move(owner);                                      // pessimizing-move
}
