#include <corecrt.h>

_CRT_BEGIN_C_HEADER
_ACRTIMP void __cdecl _wassert(const wchar_t* text, const wchar_t* file, unsigned line);
_CRT_END_C_HEADER

#undef assert
#define _WIDE_(text) L##text
#define _WIDE(text) _WIDE_(text)
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) (void)(!!(condition) || (_wassert(_WIDE(#condition), _WIDE(__FILE__), __LINE__), 0))
#endif
