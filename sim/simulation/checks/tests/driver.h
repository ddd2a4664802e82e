// Drives the checks with no cluster and no netcode. A test makes worlds by editing each machine's
// own match, writes the notes itself, and so knows exactly what the checks must find.
#ifndef RETICK_CHECKS_TESTS_DRIVER_H
#define RETICK_CHECKS_TESTS_DRIVER_H

#include "checks/internal.h"
#include "checks/tests/editable.h"

#include <criterion/criterion.h>

enum {
    DRIVER_MAX_EDITS = 12 // in one tick
};

// A world that the driver holds, with the rows in which it poses as a client's.
typedef struct driven_world {
    const rtk_world *world;
    rtk_self self;
    bool lacks_self, lacks_orders;
} driven_world;

typedef struct driven {
    checked_machine *checked;
    game_copy *copy;
    rtk_match *match;
    const rtk_world *world; // the latest
    rtk_record record;      // of the latest tick
    rtk_machine_info info;  // for drive_return
    ARRAY_OF(driven_world) worlds;

    // These apply to the worlds that it makes from now on. Self is otherwise correct.
    const rtk_self *wrong_self;
    bool lacks_self, lacks_orders;
} driven;

typedef struct driver_desc {
    editable_desc game;
    const char *adapter; // the path of an adapter game, in place of the editable one
    const char *option;  // which is set to 1
    const char *ignored; // a field
    uint32_t first_tick; // 10
    bool only_hashes;
} driver_desc;

typedef struct driver_state {
    checks *checks;
    game_copy *spare;
    outcome result; // all findings and warnings

    // A test may change these between calls. Players 1 and 2 are in each tick at first.
    uint64_t seed, secret_seed, players;
    uint32_t first_tick, version;
    const uint8_t *inputs;

    // What the checks' callbacks were last given, and how often.
    size_t settled_count, confirmed_count;
    checked_world settled, confirmed;
    const char *desync_names[2];
    const rtk_world *desync_worlds[2];
} driver_state;

extern driver_state driver;
extern driven *server, *ann;

// A test after which no finding may be unexamined, and the checks may hold no world.
#define DrivenTest(suite, name)                                                                    \
    static void suite##_##name##_steps(void);                                                      \
    Test(suite, name) {                                                                            \
        suite##_##name##_steps();                                                                  \
        drive_end();                                                                               \
    }                                                                                              \
    static void suite##_##name##_steps(void)
void drive_end(void);

// Each first ends the run before. The first has no machines. In the second, `server` hosts a match
// in which `ann` is player 1.
#define OPEN_EMPTY(...) drive_open(&(driver_desc){__VA_ARGS__})
#define OPEN_MATCH(...) drive_open_match(&(driver_desc){__VA_ARGS__})
void drive_open(const driver_desc *desc);
void drive_open_match(const driver_desc *desc);

// ---- Machines. The driver owns them.

driven *drive_start(const char *name, bool headless);
// A headless machine that hosts, and a machine that has joined. Player 0 is a spectator.
driven *drive_server(const char *name);
driven *drive_player(const char *name, driven *host, uint32_t player);
// Opens another build of the game, for a hot reload.
game_copy *drive_build(editable_desc build);
void drive_stop(driven *machine, bool cleanly);

// ---- Worlds, of which the checks aren't told

// Runs a tick with these edits, which have commas between them.
const rtk_world *drive_step(driven *machine, const char *edits);
void drive_restore(driven *machine, const rtk_world *world);
// Continues from the public state of any machine's world.
const rtk_world *drive_copy(driven *machine, const rtk_world *world);
// Gives the machine a new match. Returns its first world.
const rtk_world *drive_new_match(driven *machine);
// The entity with this Id in the newest of the machine's worlds that has one. 0 is no entity.
rtk_entity drive_entity(const driven *machine, uint32_t id);
// Releases the machine's match and worlds. Returns the bytes that the checks then keep alive.
size_t drive_unload(driven *machine);

// ---- Notes

#define NOTE(machine, side_, kind_, ...)                                                           \
    checks_note((machine)->checked,                                                                \
                &(rtk_note){.kind = RTK_NOTE_##kind_, .side = RTK_SIDE_##side_, __VA_ARGS__})
// A note about a world, with its tick and the machine's latest record.
#define NOTE_WORLD(machine, side, kind, world)                                                     \
    drive_note_world(machine, RTK_SIDE_##side, RTK_NOTE_##kind, world)
void drive_note_world(driven *machine, rtk_side side, rtk_note_kind kind, const rtk_world *world);

void drive_host(driven *machine);
// Hosts this epoch, from the machine's latest world.
void drive_take_over(driven *machine, uint32_t epoch);
void drive_join(driven *machine, driven *host, uint32_t player);
// The client receives a copy of this world whole.
void drive_receive(driven *machine, const rtk_world *world, uint32_t epoch);
void drive_leave(driven *machine);
// Each runs a tick, and notes it as the server or as a client.
void drive_settle(driven *machine, const char *edits);
void drive_confirm(driven *machine, const char *edits);
void drive_settle_many(driven *machine, uint32_t ticks);
// A turn of the machine's loop has ended, and left it with its `info`.
void drive_return(driven *machine);
const rtk_declaration *drive_declaration(const driven *machine, const char *name);

// ---- Results

// The findings since the last call, one to a line, as "KIND CHECK/CODE at TICK on MACHINE:
// SUBJECT". The kind "invariant" is left out, and the subject's lines have bars between them.
const char *drive_findings(void);
const finding *drive_last_finding(void);

#define EXPECT_FOUND(expected) EXPECT_TEXT(drive_findings(), expected)
#define EXPECT_MESSAGE(expected) EXPECT_TEXT(drive_last_finding()->message, expected)
#define EXPECT_REACHED(state, count) EXPECT_NUMBER(checks_reached(driver.checks, state), count)
// Either text may be NULL.
#define EXPECT_TEXT(actual, expected) drive_expect_text(__FILE__, __LINE__, actual, expected)
#define EXPECT_NUMBER(actual, expected) drive_expect_number(__FILE__, __LINE__, actual, expected)
#define EXPECT_TRUE(condition) EXPECT_NUMBER((condition) != 0, 1)
void drive_expect_text(const char *file, int line, const char *actual, const char *expected);
void drive_expect_number(const char *file, int line, uint64_t actual, uint64_t expected);
// The result lasts until the run ends.
__attribute__((format(printf, 1, 2))) const char *drive_format(const char *format, ...);

#endif
