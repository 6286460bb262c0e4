# What NVIDIA's .lib files need from Microsoft's C library, and MinGW's lacks.
.text

# The checks of /GS, which always pass.
.globl __security_check_cookie, __GSHandlerCheck
__security_check_cookie:
  ret
__GSHandlerCheck:
  movl $1, %eax  # ExceptionContinueSearch
  ret

# The guard of a local static is 0 at first, -1 while it is initialised, and then no more than the thread's epoch.
.globl _Init_thread_header, _Init_thread_footer
_Init_thread_header:
  xorl %eax, %eax
  movl $-1, %edx
  lock cmpxchgl %edx, (%rcx)
  pause
  cmpl %edx, %eax
  je _Init_thread_header
  ret
_Init_thread_footer:
  movl $0x80000000, (%rcx)
  ret

# The sign of a number, as 0x8000 or 0.
.globl _fdsign, _dsign, _ldsign
_fdsign:
  psllq $32, %xmm0
_dsign:
_ldsign:
  pextrw $3, %xmm0, %eax
  andl $0x8000, %eax
  ret

.data
.globl __security_cookie, _fltused
.balign 8
__security_cookie:
  .quad 0x2b992ddfa232
_fltused:
  .long 1

.section .tls$,"dw"
.globl _Init_thread_epoch
.balign 4
_Init_thread_epoch:
  .long 0x80000000
