// Stands in for the part of Microsoft's runtime that is linked into each program. The rest is in wine's DLLs.
#include <stdlib.h>

#pragma comment(lib, "libucrtbase.a")
#pragma comment(lib, "libmingwex.a")
#pragma comment(lib, "libkernel32.a")

#define IN_SECTION(name) __pragma(section(name, read)) __declspec(allocate(name))

using Action = void (*)();
IN_SECTION(".CRT$XCA") static const Action first_initialiser = nullptr;
IN_SECTION(".CRT$XCZ") static const Action last_initialiser = nullptr;

// A DLL has none.
#pragma comment(linker, "/alternatename:main=_DllMainCRTStartup")
int main(int, char**);

extern "C" {
int _crt_atexit(Action);
void _initterm(const Action*, const Action*);

int _fltused;
uintptr_t __security_cookie;
__declspec(safebuffers) void __security_check_cookie(uintptr_t) {}
void __std_terminate() { abort(); }
void __mingw_raise_matherr() {}
int atexit(Action action) { return _crt_atexit(action); }

void mainCRTStartup() {
  _initterm(&first_initialiser, &last_initialiser);
  char name[] = "case", *arguments[] = {name, nullptr};
  exit(main(1, arguments));
}

int _DllMainCRTStartup(void*, unsigned long reason, void*) {
  const unsigned long is_attached = 1;
  if (reason == is_attached) _initterm(&first_initialiser, &last_initialiser);
  return 1;
}

// The programs initialise no static variable on two threads.
__declspec(thread) int _Init_thread_epoch = -2;
void _Init_thread_header(int* guard) { *guard = *guard ? *guard : -1; }
void _Init_thread_footer(int* guard) { *guard = -3; }
void _Init_thread_abort(int* guard) { *guard = 0; }

#pragma section(".tls", read, write)
#pragma section(".tls$ZZZ", read, write)
__declspec(allocate(".tls")) char _tls_start = 0;
__declspec(allocate(".tls$ZZZ")) char _tls_end = 0;
unsigned _tls_index;
extern const void* const _tls_used[5] = {&_tls_start, &_tls_end, &_tls_index};

IN_SECTION(".CRT$XDA") static const Action first_of_thread = nullptr;
IN_SECTION(".CRT$XDZ") static const Action last_of_thread = nullptr;
__declspec(thread) bool __tls_guard;
void __dyn_tls_on_demand_init() {
  __tls_guard = true;
  _initterm(&first_of_thread, &last_of_thread);
}
void __dyn_tls_init() {}
}

// Touches each page of a frame whose size is in rax.
__asm__(".att_syntax\n.text\n.globl __chkstk\n__chkstk: jmp ___chkstk_ms\n");

// The descriptors of types point to it.
const void* table_of_type_info __asm__("??_7type_info@@6B@");

void* operator new(size_t size) { return malloc(size); }
void* operator new[](size_t size) { return malloc(size); }
void operator delete(void* block) noexcept { free(block); }
void operator delete[](void* block) noexcept { free(block); }
void operator delete(void* block, size_t) noexcept { free(block); }
void operator delete[](void* block, size_t) noexcept { free(block); }
