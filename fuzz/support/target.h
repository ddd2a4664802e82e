// What each target defines, and what all share: checks, goals, bounded memory and the input's form.
#ifndef RETICK_FUZZ_TARGET_H
#define RETICK_FUZZ_TARGET_H

#include "world/bytes.h"

#include <retick/match.h>

#include <stdio.h>
#include <stdlib.h>

// ---- Each target defines these three.

// An input is one byte that picks the game or the parser, and then the rest.
void run_input(uint8_t choice, rt_reader in);
// Makes the seed corpus, with save_seed.
void write_seeds(void);
// The goals that the seeds must reach between them, or they are stale. It ends with NULL.
extern const char *const goals[];

// ---- Checks

// Ends the program with a finding.
_Noreturn void fail(const char *format, ...) RTK_PRINTF(1, 2);
#define REQUIRE(holds, ...) ((holds) ? (void)0 : fail(__VA_ARGS__))
void reach_if(bool reached, const char *goal);

// It is a finding to hold more than 64 MiB of this at once, or any after the input has run.
extern const rtk_allocator bounded_allocator;
// For a target's own buffers, which the sanitizer watches.
extern rt_memory plain_memory;

// ---- Pieces. They lie between separators, and so survive mutations that change their length.

// False after the last.
bool next_piece(rt_reader *in, rt_reader *piece);
// Starts a piece with this byte, and adds the bytes.
void put_piece(rt_buffer *out, unsigned first, rtk_bytes bytes);

static inline uint8_t get_byte(rt_reader *in) {
    return (uint8_t)rt_get_uint(in, 1);
}

static inline rtk_bytes rest_of(rt_reader in) {
    return (rtk_bytes){in.at, in.left};
}

static inline rtk_bytes contents_of(const rt_buffer *buffer) {
    return (rtk_bytes){buffer->data, buffer->size};
}

#define BYTES(...) ((rtk_bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})

bool equal_bytes(rtk_bytes a, rtk_bytes b);
// In a block of just that size, so that the sanitizer sees a read past it. The caller frees it.
uint8_t *exact_copy(rtk_bytes bytes);
// For rtk_world_save: the context is an rt_buffer.
void append_to_buffer(void *buffer, rtk_bytes bytes);

// Writes an input to the corpus, and frees the buffer.
void save_seed(const char *name, unsigned choice, rt_buffer *rest);

#endif
