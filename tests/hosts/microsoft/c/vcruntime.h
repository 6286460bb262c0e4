// Stands in for the C headers of Visual Studio and the Windows SDK, which no registry has. These declare what MinGW's C
// runtime defines, in the keywords and the shapes that the real ones use.
#pragma once
#include <stdarg.h>
#include <stddef.h>

#define _CRT_PACKING 8
#define _CRT_BEGIN_C_HEADER __pragma(pack(push, _CRT_PACKING)) extern "C" {
#define _CRT_END_C_HEADER } __pragma(pack(pop))
#define _ACRTIMP
#define _CRTIMP
#define __CRTDECL __cdecl

typedef unsigned __int64 size_t;
typedef __int64 ptrdiff_t;
typedef __int64 intptr_t;
typedef unsigned __int64 uintptr_t;
