#pragma once
#include <corecrt.h>

_CRT_BEGIN_C_HEADER
typedef long clock_t;
typedef __int64 time_t;
_ACRTIMP clock_t __cdecl clock(void);
_CRT_END_C_HEADER
