/* Each module's constructor checks in here. The last one registers the linked code, then every module's symbols. */

typedef struct {
  int magic, version;
  const void *fatbin;
  const void **modules;
} Wrapper;
typedef void (*RegisterSymbols)(void **handle);

extern void **__cudaRegisterFatBinary(const Wrapper *);
extern void __cudaRegisterFatBinaryEnd(void **);
extern void __cudaUnregisterFatBinary(void **);
extern int atexit(void (*)(void));

static const void *fatbins[MODULES + 1];
static RegisterSymbols callbacks[MODULES];
static int arrived;
static void **handle;
static Wrapper linked __attribute__((section(WRAPPERS))) = {0x466243b1, 2, FATBIN, fatbins};

static void unregister(void) { __cudaUnregisterFatBinary(handle); }

static void check_in(const Wrapper *module, RegisterSymbols callback) {
  if (arrived == MODULES) return;
  fatbins[arrived] = module->fatbin;
  callbacks[arrived] = callback;
  if (++arrived < MODULES) return;
  handle = __cudaRegisterFatBinary(&linked);
  for (int at = 0; at < MODULES; at++) callbacks[at](handle);
  __cudaRegisterFatBinaryEnd(handle);
  atexit(unregister);
}

/* Naming the wrapper pulls the module out of an archive. "def" tells a later device link that this one has it. */
#define MODULE(id) \
  extern const Wrapper __fatbinwrap##id; \
  static const char linked##id[] __attribute__((used, aligned(1), section(IDS))) = "def " #id; \
  void __cudaRegisterLinkedBinary##id(RegisterSymbols callback) { check_in(&__fatbinwrap##id, callback); }

