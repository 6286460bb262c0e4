#pragma once
#include <corecrt.h>

_CRT_BEGIN_C_HEADER
int __cdecl memcmp(const void*, const void*, size_t);
void* __cdecl memcpy(void*, const void*, size_t);
void* __cdecl memmove(void*, const void*, size_t);
void* __cdecl memset(void*, int, size_t);
int __cdecl strcmp(const char*, const char*);
size_t __cdecl strlen(const char*);
_CRT_END_C_HEADER
