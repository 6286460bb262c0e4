/* A module of relocatable device code that came without host code. */

typedef struct {
  int magic, version;
  const void *fatbin, *unused;
} Wrapper;

static void register_nothing(void **handle) { (void)handle; }
static void keep(void *address) { (void)address; }

#define MODULE(id) \
  Wrapper __fatbinwrap##id __attribute__((section(WRAPPERS))) = {0x466243b1, 1, FATBIN, 0}; \
  static const char name[] __attribute__((used, aligned(1), section(IDS))) = #id; \
  extern void __cudaRegisterLinkedBinary##id(void (*)(void **), Wrapper *, const char *, void (*)(void *)); \
  __attribute__((constructor(101))) static void start(void) { \
    __cudaRegisterLinkedBinary##id(register_nothing, &__fatbinwrap##id, name, keep); \
  }

