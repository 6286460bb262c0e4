// about: a class in a header registers itself through a system header's template, although nothing names it.
// flags: -std=c++17 -isystem self_registering/system
// expect: run
#include <cstdio>
#include "self_registering/plugin.h"

int main() { puts(registry::count() == 1 ? "ok" : "wrong"); }
