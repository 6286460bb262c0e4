#include <cstdio>
#include "interface.h"

int main() { puts(verdict()); }
