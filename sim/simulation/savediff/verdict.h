// Decides whether the differences in a recorded run affect play, and which bytes are harmless.
#ifndef RETICK_SAVEDIFF_VERDICT_H
#define RETICK_SAVEDIFF_VERDICT_H

#include "savediff/recording.h"

typedef enum verdict_kind {
    SAVES_UNDECIDED,
    SAVES_HARMLESS,
    SAVES_DESYNC,
} verdict_kind;

// What is known of each byte of the save.
enum {
    MARK_HARMLESS = 1, // it has differed, to no effect
    MARK_DESYNC = 2,   // it must be compared from the desync's tick on
};

// All zero is undecided; free(verdict.marks.data) releases it.
typedef struct save_verdict {
    verdict_kind kind;
    const char *undecided_reason;
    byte_buffer marks;
    const layout *layout;
    bool is_unaligned; // as in the recording

    // Where a desync began.
    byte_range field; // empty if the saves differ in size
    uint32_t tick;
    bool has_earlier_ticks;
    bool needs_mask; // a plain comparison would report some harmless byte before it
} save_verdict;

// verdict.c. No sandbox may be alive.
save_verdict verdict_decide(save_recording *recording, sandbox_image *image,
                            const run_options *options);

// harmless.c
// Adds the entries of a mask that leaves the harmless bytes out. The caller frees them.
void verdict_add_mask(const save_verdict *verdict, string_list *entries);
// Such as "shots[].x, camera", for the caller to free; or NULL if no byte is harmless.
char *verdict_name_harmless(const save_verdict *verdict);

#endif
