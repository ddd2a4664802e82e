// Turns a trace into a match for the replayer.
#ifndef RETICK_MATRIX_MATCH_FILE_H
#define RETICK_MATRIX_MATCH_FILE_H

#include "replay/saved_run.h"

// Plays the trace's settled ticks in this build of the game, to learn what a client would be sent
// and which bytes of a save can't be compared. Returns NULL, or an error for the caller to free.
char *match_file_write(const saved_run *run, sandbox_image *image, const char *path,
                       outcome *warnings);

#endif
