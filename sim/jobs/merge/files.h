// Copies the traces and scenarios that lie beside a database into another results folder.
#ifndef RETICK_MERGE_FILES_H
#define RETICK_MERGE_FILES_H

#include <jansson.h>

// Replaces no file: one whose name is taken by other contents gets a longer name. Sets a member of
// `moved` for each file, from its name to its new path. Returns NULL, or an error to free.
char *merge_files(const char *database, const char *out, json_t *moved);

#endif
