// Three machines that play vault and record it as shipped games would, on a network with a delay.
#ifndef RETICK_REPLAY_TESTS_SHIPPED_H
#define RETICK_REPLAY_TESTS_SHIPPED_H

#include <retick/trace.h>
#include <stdio.h>

enum {
    SHIPPED_MACHINES = 3
};

// Digests of every world that a machine made, restricted rows included, and every view that it ran.
typedef struct machine_digests {
    uint64_t worlds, views;
    uint32_t confirmed_tick;
} machine_digests;
// The context is a machine_digests.
void digest_note(void *context, const rtk_note *note);

typedef struct shipped {
    rtk_machine *machine;
    bool is_cut_off;
    machine_digests digests;
    // It writes both NAME.rtk and its part of all.rtk.
    rtk_trace_writer *writer;
    FILE *file;
} shipped;

extern shipped machines[SHIPPED_MACHINES]; // "a", which hosts and plays, "b" and "c"

extern const char *vault_option; // "migrates" or "leak"; set it first

// It lasts until the test ends.
const rtk_game *vault(uint32_t version, uint32_t stride);
// Returns once all three play. The files go to the working folder.
void shipped_start(uint64_t secret_seed);
// They change inputs and send bids, and whichever hosts sends gifts.
void shipped_run(uint32_t ticks);
void shipped_finish(void);

#endif
