// Follows a test in its translation unit. It calls the test's main, and is the little of a C library that tests use.
namespace harness {
int status = -1;
char program[] = "test";
char *arguments[] = {program, 0};

int call(int (*entry)()) { return entry(); }
template <class Count, class Words> int call(int (*entry)(Count, Words)) { return entry(1, (Words)arguments); }

extern "C" {
__attribute__((device)) void exit(int code) {
    status = code;
    asm volatile("exit;" ::: "memory");
    __builtin_unreachable();
}

__attribute__((device)) void abort() { exit(134); }

int puts(const char *) { return 0; }

int putchar(int letter) { return letter; }

int strcmp(const char *left, const char *right) {
    while (*left && *left == *right) ++left, ++right;
    return (unsigned char)*left - (unsigned char)*right;
}

char *strcpy(char *to, const char *from) { return (char *)__builtin_memcpy(to, from, __builtin_strlen(from) + 1); }

__attribute__((global)) void run_test() { status = call(::main); }

__attribute__((global)) void report_status(int *result) { *result = status; }
}
}
