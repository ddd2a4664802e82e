// Running digests of numbers, bytes and a game's values, which no compiler or address affects.
#ifndef RETICK_CHECKS_DIGEST_H
#define RETICK_CHECKS_DIGEST_H

#include <retick/types.h>

// Each returns `digest` with one more thing mixed in.
uint64_t digest_number(uint64_t digest, uint64_t number);
uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size);
uint64_t digest_text(uint64_t digest, const char *text); // NULL counts as ""
uint64_t digest_entity(uint64_t digest, rtk_entity entity);
// Leaves out padding, unused items, opaque fields and the bits inside a NaN.
uint64_t digest_value(uint64_t digest, const rtk_type *type, const void *value);

#endif
