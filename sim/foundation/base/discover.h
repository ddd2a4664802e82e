// Finds the scenario files or traces under the paths that a user names.
#ifndef RETICK_BASE_DISCOVER_H
#define RETICK_BASE_DISCOVER_H

#include "base/string_list.h"

typedef string_list file_list;

// Appends each file once: a named file as it is, and a folder's files with this suffix in byte
// order, leaving out names that start with "_" or ".". Returns NULL, or an error for the caller to
// free.
char *discover_files(const text_list *paths, const char *suffix, file_list *files);

void file_list_clear(file_list *files);

#endif
