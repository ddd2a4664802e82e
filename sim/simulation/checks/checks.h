// The checks that watch every run. They know only what the runtime tells any observer, and what
// <retick/inspect.h> shows. docs/built-in-checks.md says what each of them holds a run to.
#ifndef RETICK_CHECKS_CHECKS_H
#define RETICK_CHECKS_CHECKS_H

#include "game/game_copy.h"

#include <retick/machine.h>
#include <retick/netsim.h>

typedef struct checks checks;
// One machine, from its start to its end. A restart is another.
typedef struct checked_machine checked_machine;

enum {
    CHECKS_LIVENESS_BOUND_S = 20,
    CHECKS_ELECTION_S = 30, // is added for a game with host migration: a client's default timeout
};

typedef struct checks_desc {
    game_copy *spare; // a copy that has run nothing, in the last slot; for the first reference run
    void (*report)(void *context, const finding *found);
    void *context;
    // Optional: the two sides of a desync that was just reported. The second world may be NULL.
    void (*parted)(void *context, const char *const names[2], const rtk_world *const worlds[2]);
    outcome *warned; // gets the warnings
} checks_desc;

checks *checks_create(const checks_desc *desc);
// Call this while all the copies that the checks were given are still open.
void checks_destroy(checks *all);

void checks_keep_only_hashes(checks *all);

// ---- What the checks must be told

// Before the machine is made. The checks own the result, and borrow the name and the copy.
checked_machine *checks_add_machine(checks *all, const char *name, game_copy *copy, bool headless);
void checks_set_time(checks *all, uint64_t now_us);
// Each note, of all kinds.
void checks_note(checked_machine *machine, const rtk_note *note);
// Its clock, before each turn of its loop.
void checks_clock(checked_machine *machine, uint64_t clock_us);
// What no note tells: after it has begun to host, and after it has sent a command as the server.
void checks_number_commands(checked_machine *machine, uint16_t first_command);
void checks_server_sent(checked_machine *machine, const rtk_type *command);
// Around rtk_machine_hot_reload. The checks borrow the copy, unless it was refused.
void checks_begin_reload(checked_machine *machine, game_copy *rebuilt);
void checks_end_reload(checked_machine *machine, bool accepted);
// `to` is NULL if no machine ever ran at that address.
void checks_datagram(checked_machine *machine, checked_machine *to, size_t size_bytes);
void checks_packet(checks *all, const rtk_netsim_event *event);
// After each call into the machine. `looped`: that call updated it and ran a frame.
void checks_returned(checked_machine *machine, const rtk_machine_info *info, bool looped);
// `in_order`: rtk_machine_destroy has returned. Otherwise it crashed.
void checks_ended(checked_machine *machine, bool in_order);
// After the last machine has ended: fails a run that played nothing, or that leaked.
void checks_close(checks *all);

// Who hosts the latest match that this machine began, in its newest epoch that goes on; or NULL.
const char *checks_latest_host(const checks *all, const char *first_host);

// ---- Convergence. What these return is NULL, or says what lags and is good until the next call.

const char *checks_not_playing(checks *all);
// Takes stock of all that has been done, for checks_unsettled to wait on.
void checks_begin_settling(checks *all);
const char *checks_unsettled(checks *all);
// The same once the faults have stopped. True when there is no more to wait for: all have
// converged, or the bound has passed and that was reported.
void checks_begin_converging(checks *all);
bool checks_converged(checks *all);

// ---- Reached states

uint64_t checks_reached(const checks *all, const char *state);
// The built-in states and then those of the game's that were reached. NULL past the last.
const char *checks_state_name(const checks *all, size_t index);
// Reports a finding unless the state was reached.
void checks_require(checks *all, const char *state);

#endif
