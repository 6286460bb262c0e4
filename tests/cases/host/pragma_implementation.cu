// about: '#pragma implementation' makes g++ emit a header's inline functions, which only another file may use.
// flags: pragma_implementation/user.cpp
// expect: run
#pragma implementation "interface.h"
#include "pragma_implementation/interface.h"
