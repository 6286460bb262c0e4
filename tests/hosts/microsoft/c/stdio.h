#pragma once
#include <corecrt.h>

_CRT_BEGIN_C_HEADER
_ACRTIMP int __cdecl puts(const char*);
_ACRTIMP int __cdecl vprintf(const char*, va_list);

__inline int __CRTDECL printf(const char* const format, ...) {
  va_list arguments;
  __builtin_va_start(arguments, format);
  int count = vprintf(format, arguments);
  __builtin_va_end(arguments);
  return count;
}
_CRT_END_C_HEADER
