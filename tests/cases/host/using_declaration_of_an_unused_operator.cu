// about: a using-declaration finds an operator for a class that nothing else names.
// expect: compiles
#include "using_declaration_of_an_unused_operator.h"

__global__ void plain() {}
int main() { return shifted(0); }
