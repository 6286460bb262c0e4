// Each C library has its own function behind `assert`. On the device all report through the one that the driver has.
#if defined __FreeBSD__ || defined __APPLE__ || defined _WIN32
extern "C" {
__device__ void __assertfail(const char*, const char*, unsigned, const char*, __SIZE_TYPE__);
#if defined __FreeBSD__
__device__ inline void __assert(const char* __function, const char* __file, int __line, const char* __text) {
  __assertfail(__text, __file, __line, __function, 1);
  __builtin_trap();
}
#elif defined __APPLE__
__device__ inline void __assert_rtn(const char* __function, const char* __file, int __line, const char* __text) {
  __assertfail(__text, __file, __line, __function, 1);
  __builtin_trap();
}
#else
__device__ inline void _assert(const char* __text, const char* __file, unsigned __line) {
  __assertfail(__text, __file, __line, "", 1);
  __builtin_trap();
}
__device__ inline void _wassert(const wchar_t* __text, const wchar_t* __file, unsigned __line) {
  __assertfail((const char*)__text, (const char*)__file, __line, (const char*)L"", sizeof(wchar_t));
  __builtin_trap();
}
#endif
}
#endif
