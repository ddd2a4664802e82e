// Finds the files that come with Retick, in a build tree or installed under any prefix.
#ifndef RETICK_BASE_OWN_FILES_H
#define RETICK_BASE_OWN_FILES_H

#include <stdbool.h>

typedef enum own_files {
    OWN_PROGRAMS,    // retick itself
    OWN_GAMES,       // NAME.so
    OWN_HEADERS,     // for -I: holds retick/adapter.h
    OWN_SOURCES,     // laid out as the checkout is, but installs have only core/
    OWN_ANNOTATIONS, // retick.d.lua
    OWN_PACKAGE,     // retick-config.cmake
} own_files;

// Whether the running program is installed, and not in a build tree.
bool own_files_are_installed(void);
// The folder's absolute path, which the caller frees. A partial installation may lack the folder.
char *own_folder(own_files files);

#endif
