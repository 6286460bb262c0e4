#pragma once
#include <corecrt.h>
#include <limits.h>

_CRT_BEGIN_C_HEADER
_ACRTIMP __declspec(allocator) __declspec(restrict) void* __cdecl malloc(size_t);
_ACRTIMP void __cdecl free(void*);
_ACRTIMP __declspec(noreturn) void __cdecl abort(void);
_ACRTIMP __declspec(noreturn) void __cdecl exit(int);
int __cdecl abs(int);
long __cdecl labs(long);
long long __cdecl llabs(long long);
unsigned short __cdecl _byteswap_ushort(unsigned short);
unsigned long __cdecl _byteswap_ulong(unsigned long);
unsigned long long __cdecl _byteswap_uint64(unsigned long long);
_CRT_END_C_HEADER

extern "C++" {
inline long abs(const long x) throw() { return labs(x); }
inline long long abs(const long long x) throw() { return llabs(x); }
}
