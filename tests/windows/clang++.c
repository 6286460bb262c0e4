// A clang++.exe for MinGW. It starts the clang in ziglang's zig.exe, with the flags in clang.cfg beside it.
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

int main(void) {
  static wchar_t folder[MAX_PATH], line[1 << 15];
  GetModuleFileNameW(NULL, folder, MAX_PATH);
  *wcsrchr(folder, L'\\') = 0;
  const wchar_t *own = GetCommandLineW(), *rest = *own == L'"' ? wcschr(own + 1, L'"') + 1 : own + wcscspn(own, L" ");
  swprintf(line, 1 << 15, L"\"%ls\\..\\ziglang\\zig.exe\" clang --driver-mode=g++ \"--config=%ls\\clang.cfg\"%ls", folder, folder, rest);
  STARTUPINFOW startup = {sizeof startup};
  PROCESS_INFORMATION child;
  DWORD status = 1;
  if (CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) {
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &status);
  }
  return status;
}
