// launcher.h for Linux.
#include "launcher.h"

#include <stdio.h>
#include <unistd.h>

void ks_launcher_prepare(void) {}

bool ks_launcher_find_self(char *path, size_t size) {
  ssize_t length = readlink("/proc/self/exe", path, size);
  if (length <= 0 || (size_t)length == size) return false;
  path[length] = '\0';
  return true;
}

bool ks_launcher_enter_folder(const char *path) { return chdir(path) == 0; }

void ks_launcher_complain(const char *message) { (void)fprintf(stderr, "%s\n", message); }
