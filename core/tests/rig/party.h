// Machines of the full game on one clock. Unlike the rig's network it asserts nothing: it keeps the
// first status that wasn't RTK_OK, for tests that run out of memory and for the fuzz targets.
#ifndef RETICK_TESTS_PARTY_H
#define RETICK_TESTS_PARTY_H

#include "rig/full_game.h"

#include <retick/trace.h>

typedef struct Guest {
    struct Party *party;
    rtk_machine *machine; // NULL once it has quit
    rtk_address address;  // its number from 1, in the first byte
    bool headless;
    uint32_t traced; // its number in the trace
} Guest;

typedef struct Letter {
    uint8_t from, to;
    uint16_t size;
    uint8_t bytes[RTK_MAX_DATAGRAM_BYTES];
} Letter;

// The caller sets the fields up to `now_us`, and leaves the rest zero.
typedef struct Party {
    Flavour flavour;
    const rtk_game *game;
    rtk_allocator allocator;
    rtk_trace_writer *writer;                                 // or NULL
    void (*watch)(Guest *guest, const rtk_note *note);        // or NULL
    void (*stray)(const rtk_address *to, rtk_bytes datagram); // gets what is for no guest; or NULL
    uint64_t now_us;

    rtk_status status;
    Guest guests[4];
    size_t guest_count;
    Letter letters[64]; // any more are lost
    size_t letter_count;
} Party;

// Keeps the status if it is the first failure. Returns whether there has been none.
bool party_note(Party *party, rtk_status status);
// An idle machine, whose default server is the first guest's address unless it is given another.
// NULL once anything has failed.
rtk_machine *party_add(Party *party, bool headless, rtk_address server);
// Delivers what was sent before, and updates and runs a frame on each machine.
bool party_step(Party *party, uint64_t passed_us);
void party_quit(Guest *guest);
void party_close(Party *party);

// A whole match: hosting, joining, inputs, commands, rollbacks, a fetched world and leaving; on the
// ECS also a pipeline and a hot reload to `rebuilt`; with migration a new host. True if it all came
// to pass.
bool party_play(Party *party, const rtk_game *rebuilt);

#endif
