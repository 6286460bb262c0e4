#include <registry.h>

struct Plugin : registry::Registered<Plugin> {
  Plugin() {}
};
