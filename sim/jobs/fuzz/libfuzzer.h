// Loads libFuzzer at run time from the installed clang, so that building Retick doesn't need it.
#ifndef RETICK_FUZZ_LIBFUZZER_H
#define RETICK_FUZZ_LIBFUZZER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Links it into a library in `folder`, loads that permanently, and removes the file. Call it before
// forking. Returns NULL, or what to install, for the caller to free.
char *libfuzzer_load(const char *folder);

typedef struct libfuzzer_desc {
    const char *corpus; // a folder
    bool shares_corpus; // with other processes, whose new files it then reads
    uint32_t seed;
    size_t most_bytes;
    uint8_t *counters; // libFuzzer zeroes them before each test, and reads them after it
    size_t counter_count;
    // False ends the search.
    bool (*test)(const uint8_t *bytes, size_t size);
    // Changes the bytes in place, and returns their new size. They are tested next.
    size_t (*mutate)(uint8_t *bytes, size_t size, size_t capacity, unsigned seed);
} libfuzzer_desc;

// Call it only once in a process, which must then end with _exit.
void libfuzzer_search(const libfuzzer_desc *desc);

#endif
