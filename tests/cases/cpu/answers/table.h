// Rows of calls, whose results are held against those of NVIDIA's runtime and driver 13.0 on an H100.
// On a GPU, `./program --record > NAME.inc` writes the answers. Each section has a process of its own.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string>
#include <vector>

static FILE* results;

#define BEGIN(text) fprintf(results, "\n%.110s:", text)
#define PUT(...) fprintf(results, " %lld", (long long)(__VA_ARGS__))
#define ROW(...) (BEGIN(#__VA_ARGS__), PUT(__VA_ARGS__))
#define LIST(...) {__VA_ARGS__}
// One row, with a result for each `x`.
#define EACH(values, ...) do { BEGIN(#__VA_ARGS__); for (long long x : std::vector<long long> LIST values) PUT(__VA_ARGS__); } while (0)
#define UP_TO(last, ...) do { BEGIN(#__VA_ARGS__); for (int x = 0; x <= last; ++x) PUT(__VA_ARGS__); } while (0)
// The negated status of a call that fails, or else a value.
#define THEN(call, ...) [&]() -> long long { int status_ = (call); return status_ ? -status_ : (long long)(__VA_ARGS__); }()
#define LAUNCH(...) [&] { cudaGetLastError(); __VA_ARGS__; return cudaGetLastError(); }()
#define DRIVER(name) ((decltype(&name))driver_function(#name))

static void* driver_function(const char* name) {
  static auto find = (PFN_cuGetProcAddress_v12000)dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
  void* found = nullptr;
  return find(name, &found, 13000, 0, nullptr), found;
}

static int run_sections(int argc, const std::string& expected, std::vector<void (*)()> sections) {
  std::vector<FILE*> files;
  for (auto section : sections) {
    files.push_back(results = tmpfile());
    if (fork()) continue;
    setvbuf(results, nullptr, _IONBF, 0);
    alarm(argc > 1 ? 25 : 600);
    section();
    _exit(0);
  }
  while (wait(nullptr) > 0) {}
  std::string all;
  for (FILE* file : files) {
    rewind(file);
    for (int letter; (letter = fgetc(file)) != EOF;) all += char(letter);
  }
  all += '\n';
  if (argc > 1) return printf("R\"answers(%s)answers\"\n", all.c_str()), 0;
  size_t at = 0;
  while (at < all.size() && all[at] == expected[at]) ++at;
  if (all == expected) return puts("ok"), 0;
  at = all.rfind('\n', at - 1) + 1;
  auto line = [&](const std::string& text) { return text.substr(at, text.find('\n', at) - at); };
  return printf("here:   %s\nan H100: %s\n", line(all).c_str(), line(expected).c_str()), 1;
}
