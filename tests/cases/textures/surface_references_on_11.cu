// about: the same references on the last toolkit that has them itself.
// flags:
// toolkit: 11.8
// expect: run
#include "surface_references.cu"
