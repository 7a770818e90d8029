// launcher.h for Windows. The manifest makes every string here UTF-8.
#include "launcher.h"

#include <direct.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

// The drivers of a laptop with two GPUs look for these, and then give the game the faster one.
__declspec(dllexport) DWORD NvOptimusEnablement = 1;
__declspec(dllexport) DWORD AmdPowerXpressRequestHighPerformance = 1;

static UINT console_page;

static void restore_console(void) { SetConsoleOutputCP(console_page); }

void ks_launcher_prepare(void) {
  console_page = GetConsoleOutputCP();
  if (console_page && SetConsoleOutputCP(CP_UTF8)) atexit(restore_console);
}

bool ks_launcher_find_self(char *path, size_t size) {
  DWORD length = GetModuleFileNameA(NULL, path, (DWORD)size);
  return length > 0 && length < size;
}

bool ks_launcher_enter_folder(const char *path) { return _chdir(path) == 0; }

// A game that was started with the mouse has no standard error.
void ks_launcher_complain(const char *message) {
  if (GetFileType(GetStdHandle(STD_ERROR_HANDLE)) != FILE_TYPE_UNKNOWN)
    (void)fprintf(stderr, "%s\n", message);
  else
    MessageBoxA(NULL, message, "The game has stopped", MB_ICONERROR | MB_SETFOREGROUND);
}
