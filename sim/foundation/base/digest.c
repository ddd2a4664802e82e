// Mixes numbers, bytes and text into digests, with xxHash.
#include "base/digest.h"

#include <string.h>
#include <xxhash.h>

uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t size) {
    return XXH3_64bits_withSeed(bytes, size, digest);
}

uint64_t digest_number(uint64_t digest, uint64_t number) {
    return digest_bytes(digest, &number, sizeof number);
}

uint64_t digest_text(uint64_t digest, const char *text) {
    return digest_bytes(digest, text, text ? strlen(text) : 0);
}

uint64_t digest_string(uint64_t digest, const char *text) {
    text = text ? text : "";
    return digest_bytes(digest, text, strlen(text) + 1);
}
