// Reads and writes whole files. A function that returns text returns NULL on success, and otherwise
// an error message that the caller frees.
#ifndef RETICK_BASE_FILES_H
#define RETICK_BASE_FILES_H

#include <retick/match.h>

// Reads a file of less than 1 GiB, and puts a zero after it. The caller always frees bytes->data.
char *read_whole_file(const char *path, rtk_bytes *bytes);
// Writes a file completely or not at all.
char *save_whole_file(const char *path, rtk_bytes bytes);
// `path` as seen from the folder that holds `file`, for the caller to free.
char *path_beside(const char *file, const char *path);
// Creates the folders that lead to `file`.
char *make_parent_folders(const char *file);

// The two halves of save_whole_file, for a caller that chooses the final name itself. The first
// writes a new file beside `path`, and returns its name, or NULL with errno set.
char *write_partial_file(const char *path, rtk_bytes bytes);
// The second frees that name, and removes the file unless the caller has moved it into place.
char *finish_partial_file(const char *path, char *partial, bool is_saved);

// A callback for rtk_trace_desc, with a FILE as its context.
bool write_to_stream(void *file, rtk_bytes bytes);

#endif
