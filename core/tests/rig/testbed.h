// Machines of the full game on one clock. Unlike the rig's network it asserts nothing: it keeps the
// first status that wasn't RTK_OK, for tests that run out of memory and for the fuzz targets.
#ifndef RETICK_TESTS_TESTBED_H
#define RETICK_TESTS_TESTBED_H

#include "rig/full_game.h"

#include <retick/trace.h>

typedef struct TestMachine {
    struct Testbed *testbed;
    rtk_machine *machine; // NULL once it has quit
    rtk_address address;  // its number from 1, in the first byte
    bool headless;
    uint32_t traced; // its number in the trace
} TestMachine;

typedef struct Datagram {
    uint8_t from, to;
    uint16_t size;
    uint8_t bytes[RTK_MAX_DATAGRAM_BYTES];
} Datagram;

// The caller sets the fields up to `now_us`, and leaves the rest zero.
typedef struct Testbed {
    Flavour flavour;
    const rtk_game *game;
    rtk_allocator allocator;
    rtk_trace_writer *writer;                                 // or NULL
    void (*watch)(TestMachine *member, const rtk_note *note); // or NULL
    void (*stray)(const rtk_address *to,
                  rtk_bytes datagram); // gets datagrams for no member; or NULL
    uint64_t now_us;

    rtk_status status;
    TestMachine members[4];
    size_t member_count;
    Datagram queue[64]; // any more are lost
    size_t queued_count;
} Testbed;

// Keeps the status if it is the first failure. Returns whether there has been none.
bool testbed_record_status(Testbed *testbed, rtk_status status);
// An idle machine, whose default server is the first member's address unless it is given another.
// NULL once anything has failed.
rtk_machine *testbed_add(Testbed *testbed, bool headless, rtk_address server);
// Delivers what was sent before, and updates and runs a frame on each machine.
bool testbed_step(Testbed *testbed, uint64_t passed_us);
void testbed_quit(TestMachine *member);
void testbed_close(Testbed *testbed);

// A whole match: hosting, joining, inputs, commands, rollbacks, a fetched world and leaving; on the
// ECS also a pipeline and a hot reload to `rebuilt`; with migration a new host. True if all of that
// happened.
bool testbed_play(Testbed *testbed, const rtk_game *rebuilt);

#endif
