// base/system.h for Windows 10 and later.
#include "base/system.h"

#include <errno.h>
#include <malloc.h>
#include <stdatomic.h>
#include <wchar.h>
#include <windows.h>

#define PATH_SIZE 4096 // in UTF-16 units, each of which takes up to 3 bytes of a name
#define MAX_DRAFTS 1000
#define MAX_WRITE (1 << 24)
#define HIGH_RESOLUTION 2 // CREATE_WAITABLE_TIMER_HIGH_RESOLUTION, which older headers lack

// A virus scanner or an indexer holds a file for a moment after it is written.
#define RENAME_TRIES 20
#define RENAME_PAUSE_MS 25

static atomic_bool caught;

void ks_system_stay_loaded(void) {
  HMODULE self;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     (const void *)&caught, &self);
}

void *ks_system_allocate(size_t size) { return _aligned_malloc(size, 64); }

void ks_system_free(void *block) { _aligned_free(block); }

double ks_system_seconds(void) {
  LARGE_INTEGER now, rate;
  QueryPerformanceCounter(&now);
  QueryPerformanceFrequency(&rate);
  return (double)now.QuadPart / (double)rate.QuadPart;
}

static double seconds_of(FILETIME time) {
  return (time.dwHighDateTime * 4294967296.0 + time.dwLowDateTime) * 1e-7;
}

double ks_system_thread_seconds(void) {
  FILETIME started, ended, kernel, user;
  GetThreadTimes(GetCurrentThread(), &started, &ended, &kernel, &user);
  return seconds_of(kernel) + seconds_of(user);
}

// Sleep rounds up to a tick of 15.6 ms, which is most of a frame.
void ks_system_sleep(double seconds) {
  HANDLE timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION, TIMER_ALL_ACCESS);
  LARGE_INTEGER due = {.QuadPart = -(LONGLONG)(seconds * 1e7)};
  if (timer && SetWaitableTimer(timer, &due, 0, NULL, NULL, FALSE))
    WaitForSingleObject(timer, INFINITE);
  else
    Sleep((DWORD)(seconds * 1e3));
  if (timer) CloseHandle(timer);
}

// Each console event gets a new thread, and never one of ours.
void ks_system_without_signals(void (*start)(void *context), void *context) { start(context); }

static BOOL WINAPI on_event(DWORD event) {
  bool again = atomic_exchange(&caught, true);
  if (event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT) return !again;
  // The console is closing. The process ends when this returns, or after five seconds.
  Sleep(INFINITE);
  return TRUE;
}

void ks_system_catch_signals(void) {
  atomic_store(&caught, false);
  SetConsoleCtrlHandler(on_event, TRUE);
}

void ks_system_release_signals(void) { SetConsoleCtrlHandler(on_event, FALSE); }

bool ks_system_caught_signal(void) { return atomic_load(&caught); }

bool ks_system_stderr_is_terminal(void) {
  HANDLE console = GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode;
  return GetConsoleMode(console, &mode) &&
         SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

static bool fail_with(int cause) {
  errno = cause;
  return false;
}

static bool fail_for(DWORD error) {
  switch (error) {
  case ERROR_FILE_NOT_FOUND:
  case ERROR_PATH_NOT_FOUND:
  case ERROR_INVALID_DRIVE:
  case ERROR_BAD_NETPATH: return fail_with(ENOENT);
  case ERROR_ACCESS_DENIED:
  case ERROR_SHARING_VIOLATION:
  case ERROR_LOCK_VIOLATION: return fail_with(EACCES);
  case ERROR_DISK_FULL:
  case ERROR_HANDLE_DISK_FULL: return fail_with(ENOSPC);
  case ERROR_WRITE_PROTECT: return fail_with(EROFS);
  case ERROR_FILENAME_EXCED_RANGE:
  case ERROR_INSUFFICIENT_BUFFER: return fail_with(ENAMETOOLONG);
  case ERROR_INVALID_NAME: return fail_with(EINVAL);
  case ERROR_NO_UNICODE_TRANSLATION: return fail_with(EILSEQ);
  default: return fail_with(EIO);
  }
}

// The absolute form of a path, which is in the process's code page as it is for fopen.
static bool widen(const char *path, wchar_t full[PATH_SIZE]) {
  wchar_t wide[PATH_SIZE];
  if (!*path) return fail_with(ENOENT);
  if (!MultiByteToWideChar(CP_ACP, MB_ERR_INVALID_CHARS, path, -1, wide, PATH_SIZE))
    return fail_for(GetLastError());
  DWORD length = GetFullPathNameW(wide, PATH_SIZE, full, NULL);
  if (length == 0) return fail_for(GetLastError());
  return length < PATH_SIZE || fail_with(ENAMETOOLONG);
}

// Opens a file or a folder to ask about it, which disturbs nobody else who has it open.
static HANDLE open_existing(const wchar_t *path, DWORD access) {
  return CreateFileW(path, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                     OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

// If the path leads somewhere, puts that place's own name, with no link or short name, in its
// place.
static bool resolve(wchar_t path[PATH_SIZE]) {
  wchar_t final[PATH_SIZE];
  HANDLE file = open_existing(path, 0);
  if (file == INVALID_HANDLE_VALUE) return false;
  DWORD length = GetFinalPathNameByHandleW(file, final, PATH_SIZE, 0);
  CloseHandle(file);
  if (length > 0 && length < PATH_SIZE) wcscpy(path, final);
  return true;
}

static wchar_t *last_name(wchar_t *full) {
  wchar_t *slash = wcsrchr(full, L'\\');
  return slash ? slash + 1 : full;
}

// GetFullPathName gives NUL, CON, COM1 and pipes this start.
static bool is_device(const wchar_t *full) { return wcsncmp(full, L"\\\\.\\", 4) == 0; }

static bool is_folder(const wchar_t *full) {
  DWORD attributes = GetFileAttributesW(full);
  return attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY);
}

bool ks_system_is_special(const char *path) {
  wchar_t full[PATH_SIZE];
  if (!widen(path, full)) return false;
  if (is_device(full) || is_folder(full)) return true;
  HANDLE file = open_existing(full, 0);
  if (file == INVALID_HANDLE_VALUE) return false;
  bool special = GetFileType(file) != FILE_TYPE_DISK;
  CloseHandle(file);
  return special;
}

// Finds the file that `path` leads to, and creates one beside it under a name that nothing has.
static bool open_draft(const char *path, wchar_t to[PATH_SIZE], wchar_t draft[PATH_SIZE],
                       HANDLE *file) {
  if (!widen(path, to)) return false;
  if (!resolve(to) && GetLastError() == ERROR_INVALID_NAME) return fail_with(EINVAL);
  wchar_t *name = last_name(wcscpy(draft, to));
  size_t room = PATH_SIZE - (size_t)(name - draft);
  for (int number = 0; number < MAX_DRAFTS; number++) {
    int length = swprintf(name, room, L"kessrel-%lu-%d.tmp", GetCurrentProcessId(), number);
    if (length < 0 || (size_t)length >= room) return fail_with(ENAMETOOLONG);
    *file = CreateFileW(draft, GENERIC_WRITE, 0, NULL, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, NULL);
    if (*file != INVALID_HANDLE_VALUE) return true;
    if (GetLastError() != ERROR_FILE_EXISTS) return fail_for(GetLastError());
  }
  return fail_with(EEXIST);
}

// Writes all of the text, and waits for the disk.
static bool write_through(HANDLE file, const char *text, size_t size) {
  for (DWORD written; size > 0; text += written, size -= written)
    if (!WriteFile(file, text, size < MAX_WRITE ? (DWORD)size : MAX_WRITE, &written, NULL))
      return fail_for(GetLastError());
  return FlushFileBuffers(file) || fail_for(GetLastError());
}

// Unlike C's rename here, this goes over a file that exists.
static bool move_over(const wchar_t *draft, const wchar_t *to) {
  for (int tries = 1;; tries++) {
    if (MoveFileExW(draft, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) return true;
    fail_for(GetLastError());
    if (errno != EACCES || tries == RENAME_TRIES) return false;
    Sleep(RENAME_PAUSE_MS);
  }
}

bool ks_system_replace(const char *path, const char *text, size_t size) {
  wchar_t to[PATH_SIZE], draft[PATH_SIZE];
  HANDLE file;
  if (!open_draft(path, to, draft, &file)) return false;
  bool written = write_through(file, text, size);
  CloseHandle(file);
  if (written && move_over(draft, to)) return true;
  DeleteFileW(draft);
  return false;
}

bool ks_system_can_replace(const char *path) {
  wchar_t to[PATH_SIZE], draft[PATH_SIZE];
  HANDLE file;
  if (!open_draft(path, to, draft, &file)) return false;
  CloseHandle(file);
  DeleteFileW(draft);
  DWORD attributes = GetFileAttributesW(to);
  return attributes == INVALID_FILE_ATTRIBUTES || !(attributes & FILE_ATTRIBUTE_READONLY) ||
         fail_with(EACCES);
}

bool ks_system_can_open(const char *path) {
  wchar_t full[PATH_SIZE];
  if (!widen(path, full)) return false;
  if (is_device(full)) return true;
  if (is_folder(full)) return fail_with(EISDIR);
  if (GetFileAttributesW(full) == INVALID_FILE_ATTRIBUTES) return ks_system_can_replace(path);
  HANDLE file = open_existing(full, GENERIC_WRITE);
  return file != INVALID_HANDLE_VALUE ? CloseHandle(file) : fail_for(GetLastError());
}

bool ks_system_identify(const char *path, char name[KS_SYSTEM_NAME_SIZE]) {
  wchar_t full[PATH_SIZE], folder[PATH_SIZE];
  if (!widen(path, full)) return false;
  resolve(full);
  wchar_t *last = last_name(full);
  *last_name(wcscpy(folder, full)) = L'\0';
  if (!resolve(folder)) return fail_for(GetLastError());
  if (wcslen(folder) + wcslen(last) + 1 >= PATH_SIZE) return fail_with(ENAMETOOLONG);
  wcscat(wcscat(folder, L"\\"), last);
  // Names that differ only in case are one file's.
  return (LCMapStringW(LOCALE_INVARIANT, LCMAP_UPPERCASE, folder, -1, full, PATH_SIZE) &&
          WideCharToMultiByte(CP_UTF8, 0, full, -1, name, KS_SYSTEM_NAME_SIZE, NULL, NULL)) ||
         fail_for(GetLastError());
}
