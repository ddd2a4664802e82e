// Running digests of numbers, bytes and text, which no compiler or address affects.
#ifndef RETICK_BASE_DIGEST_H
#define RETICK_BASE_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Each returns `digest` with one more thing mixed in.
uint64_t digest_number(uint64_t digest, uint64_t number);
uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size);
uint64_t digest_text(uint64_t digest, const char *text); // NULL counts as ""
// The same with the terminating zero. Stored hashes depend on which of the two is used.
uint64_t digest_string(uint64_t digest, const char *text);

#endif
