// Gives a trace its name in a folder without ever replacing a different one.
#ifndef RETICK_CLUSTER_TRACE_FILE_H
#define RETICK_CLUSTER_TRACE_FILE_H

// Moves the file `from` to `wanted`, which ends in "-SEED.rtk" or the like, on the same file
// system. If a file with other contents has that name, a hash of the contents goes before the last
// "-". Returns the new path for the caller to free, or NULL with errno set and `from` left in
// place.
char *trace_file_move(const char *from, const char *wanted);

#endif
