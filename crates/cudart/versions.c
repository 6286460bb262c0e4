/* Built once for each major release of the runtime, with that release's library name and symbol version. It satisfies
   a program's need for libcudart, and asks the stand-in for this release's form of each call in src/changed.rs. */

typedef unsigned long word;
typedef int function(word, word, word, word, word, word, word, word, word);

function *warpcc_runtime_function(const char *name, int release);

/* These take only numbers and pointers, and a callee ignores the arguments that it does not have. */
#define CALL(name)                                                          \
  int name(word a, word b, word c, word d, word e, word f, word g, word h, word i) { \
    return warpcc_runtime_function(#name, RELEASE)(a, b, c, d, e, f, g, h, i); \
  }

CALLS
