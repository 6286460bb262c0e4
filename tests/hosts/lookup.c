// Preloaded into wine, for `bridge.cpp`.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

static void *lookup(void *handle, const char *name) {
  void *found = dlsym(handle, name);
  if (!found) abort();
  return found;
}

__attribute__((constructor)) static void publish(void) {
  char address[32];
  snprintf(address, sizeof address, "%p", (void *)lookup);
  setenv("DLSYM", address, 1);
}
