// All that Kessrel asks of the operating system and that differs between systems. The build takes
// each file named *_posix.c or each named *_win32.c, and no other file tests for a system.
// Baked files hold a copy of this header, so it includes nothing but standard C.
#ifndef KS_BASE_SYSTEM_H
#define KS_BASE_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

// A weak function may be missing when a module is loaded. A DLL names the Lua that it needs, and
// does not load without all of it.
#ifdef _WIN32
#define KS_EXPORT __declspec(dllexport)
#define KS_WEAK
#define KS_IS_MISSING(function) false
#define KS_PRINTF __MINGW_PRINTF_FORMAT
#else
#define KS_EXPORT __attribute__((visibility("default")))
#define KS_WEAK __attribute__((weak))
#define KS_IS_MISSING(function) (!(function))
#define KS_PRINTF printf
#endif

// Windows aligns the stack to 16 bytes, and GCC spills 32-byte vectors to it with instructions that
// fault unless it is aligned to 32 (GCC bug 54412). So the assembler is taught to use their
// unaligned twins, which are as fast. Unlike a flag, this also reaches a baked file's own build.
#if defined(_WIN32) && defined(__x86_64__) && !defined(__clang__)
#define KS_UNALIGN(from, to) ".macro " from " operands:vararg\n" to " \\operands\n.endm\n"
__asm__(KS_UNALIGN("vmovaps", "vmovups") KS_UNALIGN("vmovapd", "vmovupd")
            KS_UNALIGN("vmovdqa", "vmovdqu") KS_UNALIGN("vmovdqa32", "vmovdqu32")
                KS_UNALIGN("vmovdqa64", "vmovdqu64"));
#endif

// Keeps the calling module in memory until the process ends. lua_close unloads a module while
// finalisers and drivers may still call into it.
void ks_system_stay_loaded(void);

// Memory that starts on a cache line, or NULL. Only ks_system_free may free it.
void *ks_system_allocate(size_t size);
void ks_system_free(void *block);

// Seconds since some moment in the past, and the seconds for which this thread has run.
double ks_system_seconds(void);
double ks_system_thread_seconds(void);

// Sleeps for less than a second.
void ks_system_sleep(double seconds);

// Calls `start`. The threads that it starts get no signals: a host's handlers need its own threads.
void ks_system_without_signals(void (*start)(void *context), void *context);

// Between these two, a request to end (Ctrl-C, or the terminal closing) is only noted. A second
// Ctrl-C ends the process. They belong to the whole process, and may nest.
void ks_system_catch_signals(void);
void ks_system_release_signals(void);
bool ks_system_caught_signal(void);

// Whether standard error is a terminal that understands "\33[K".
bool ks_system_stderr_is_terminal(void);

// Files. A path is encoded as for fopen, so that it names the file that Lua's io.open would open.
// A function that gives false has set errno.

// Whether the path leads to a folder, a device or a pipe, which must not be renamed over.
bool ks_system_is_special(const char *path);

// Writes a file beside `path` and renames it, so that `path` holds either all of its old bytes or
// all of the new. A link stays a link.
bool ks_system_replace(const char *path, const char *text, size_t size);

// Whether ks_system_replace could write there now.
bool ks_system_can_replace(const char *path);

// Whether fopen could open the path to write, which a device or a pipe allows.
bool ks_system_can_open(const char *path);

// Gives one name for all the paths to a regular file, or to where one would be made.
#define KS_SYSTEM_NAME_SIZE 16384
bool ks_system_identify(const char *path, char name[KS_SYSTEM_NAME_SIZE]);

#endif
