// The files that hold keys, passwords and tickets. Each function returns NULL, or an error for the
// caller to free, which never quotes what the file holds.
#ifndef RETICK_PLAY_SECRETS_H
#define RETICK_PLAY_SECRETS_H

#include <retick/udp.h>

// Reads a file's first line, without its line ending. It is an error if that is empty.
char *secret_read_line(const char *path, char *line, size_t size);
char *secret_read_key(const char *path, rtk_udp_secret_key *key);
// Writes a new key that only this user can read. It leaves an existing file alone.
char *secret_create_key(const char *path, bool *is_new);

#endif
