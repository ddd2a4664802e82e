// The file of known findings, and which of them a command's runs have encountered.
#ifndef RETICK_SUITE_KNOWN_H
#define RETICK_SUITE_KNOWN_H

#include "base/memory.h"

#include <reports/records.h>

typedef struct known_list known_list;
typedef ARRAY_OF(char *) note_list;

// With `accepts_all` the file need not exist, and every finding counts as known. Returns NULL on
// failure, with *error set for the caller to free.
known_list *known_open(const char *path, bool accepts_all, char **error);

// All the calls below take NULL for a list in which nothing is known.

void known_close(known_list *list);
// Returns the finding's note, which may be empty, or NULL if the finding isn't known.
// A line for a desync that names one cause doesn't match a desync with another cause. `cause` may
// be NULL.
const char *known_note(const known_list *list, const char *stable_id, const char *cause);
// Records a run and its findings.
void known_see(known_list *list, const run_record *run);
// Adds a note, which the caller frees, for each entry that the runs could have shown and didn't.
void known_find_stale(const known_list *list, note_list *notes);
// Appends the findings that were accepted to the file, and says so in a note. Returns NULL, or an
// error for the caller to free, and then the file is as it was.
char *known_save(const known_list *list, note_list *notes);

#endif
