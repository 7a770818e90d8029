// What the launcher of a shipped game asks of the system. There is a file for each.
#ifndef KS_LAUNCHER_H
#define KS_LAUNCHER_H

#include <stdbool.h>
#include <stddef.h>

// Called before anything else.
void ks_launcher_prepare(void);

// The path of the running program.
bool ks_launcher_find_self(char *path, size_t size);

bool ks_launcher_enter_folder(const char *path);

// Tells the player why the game has stopped.
void ks_launcher_complain(const char *message);

#endif
