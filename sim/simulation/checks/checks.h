// The checks that apply to every run. They use only the runtime's public observer and
// <retick/inspect.h>. docs/built-in-checks.md says what each of them requires.
#ifndef RETICK_CHECKS_CHECKS_H
#define RETICK_CHECKS_CHECKS_H

#include "game/game_copy.h"
#include "model/plan.h"

#include <retick/machine.h>
#include <retick/netsim.h>

typedef struct checks checks;
// One machine, from its start to its end. A restart makes a new one.
typedef struct checked_machine checked_machine;

enum {
    CHECKS_LIVENESS_BOUND_S = 20,
    CHECKS_ELECTION_S = 30, // is added for a game with host migration: a client's default timeout
};

#define CHECKS_STUCK_PAUSED_CODE "stuck-paused"

// A world that is final: the server has settled it, or another copy of the game has confirmed it.
typedef struct checked_world {
    uintptr_t match_id; // differs between matches, and between the epochs of one
    const game_copy *copy, *server_copy;
    const rtk_world *world;
    const rtk_record *record;      // only for a settled world, and NULL for a match's first
    const rtk_world *server_world; // only for a confirmed world, and NULL if it is no longer kept
    bool was_loaded;               // a match's first world came from a saved match
} checked_world;

// All callbacks are required.
typedef struct checks_desc {
    game_copy *spare; // a copy that has run nothing, in the last slot; for the first reference run
    outcome *warnings;
    void (*report)(void *context, const finding *found);
    // Gets the two sides of a desync that was just reported. The second world may be NULL.
    void (*on_desync)(void *context, const char *const names[2], const rtk_world *const worlds[2]);
    // Gets each of a server's worlds, in order.
    void (*on_settled)(void *context, const checked_world *settled);
    // Gets each world that a client confirms or a reference run computes.
    void (*on_confirmed)(void *context, const checked_world *confirmed);
    void *context;
} checks_desc;

checks *checks_create(const checks_desc *desc);
// Call this while all the copies that the checks were given are still open.
void checks_destroy(checks *all);

void checks_keep_only_hashes(checks *all);

// ---- Input from the cluster

// Before the machine is made. The checks own the result, and borrow the name and the copy.
checked_machine *checks_add_machine(checks *all, const char *name, game_copy *copy, bool headless);
void checks_set_time(checks *all, uint64_t now_us);
// Each note, of all kinds.
void checks_note(checked_machine *machine, const rtk_note *note);
// Its clock, before each turn of its loop.
void checks_set_clock(checked_machine *machine, uint64_t clock_us);
// No note has these two. Call them after it starts to host, and after it sends a server command.
void checks_set_first_command(checked_machine *machine, uint16_t first_command);
void checks_server_sent_command(checked_machine *machine, const rtk_type *command);
// Nor has any note that a host lifted a ban.
void checks_ban_lifted(checked_machine *host, rtk_identity identity);
// A digest of all that a saved match must keep of an ECS game's world. 0 for an adapter game's,
// whose loads have checks of their own.
uint64_t checks_digest_saved_world(const rtk_world *world);
// The machine has just begun to host a saved match, which had this digest.
void checks_compare_with_save(const checked_machine *host, const rtk_world *world, uint64_t digest);
// An action, and not the game, has paused a match or asked to.
void checks_plan_paused(checks *all);
// Around rtk_machine_hot_reload. The checks borrow the copy, unless it was refused.
void checks_begin_reload(checked_machine *machine, game_copy *rebuilt);
void checks_end_reload(checked_machine *machine, bool accepted);
// `to` is NULL if no machine ever ran at that address.
void checks_datagram_sent(checked_machine *machine, checked_machine *to, size_t size_bytes);
void checks_network_event(checks *all, const rtk_netsim_event *event);
// After each call into the machine. `looped` means that the call updated it and ran a frame.
void checks_call_returned(checked_machine *machine, const rtk_machine_info *info, bool looped);
// After a key, the pointer or the screen's size has changed, and after each frame.
void checks_device_used(checked_machine *machine, const rtk_machine *runtime, const action *step);
void checks_frame_drawn(checked_machine *machine, const rtk_machine *runtime);
// The widget of the latest frame that should get a press at that point, or NULL.
const rtk_widget *checks_widget_at(const rtk_machine *runtime, rtk_vec2 point);
// `cleanly` means that rtk_machine_destroy has returned. Otherwise the machine crashed.
void checks_machine_stopped(checked_machine *machine, bool cleanly);
// After the last machine has ended: fails a run that played nothing, or that leaked.
void checks_finish(checks *all);

// Returns the current host of the latest match that this machine began, or NULL if that is over.
const char *checks_latest_host(const checks *all, const char *first_host);

// ---- Convergence. Returned text says what is still awaited, and is valid until the next call.
// NULL means that nothing is.

const char *checks_not_playing(checks *all);
// Marks the inputs and commands so far as those that checks_unsettled waits for.
void checks_begin_settling(checks *all);
const char *checks_unsettled(checks *all);
// The same once the faults have stopped. True when there is no more to wait for: all have
// converged, or the bound has passed and that was reported.
void checks_begin_converging(checks *all);
bool checks_converged(checks *all);

// Call it when the plan is over, before any pause is ended.
void checks_fail_if_stuck_paused(checks *all);

// ---- Reached states

uint64_t checks_reached(const checks *all, const char *state);
// The built-in states and then those of the game's that were reached. NULL past the last.
const char *checks_state_name(const checks *all, size_t index);
// Reports a finding unless the state was reached.
void checks_require(checks *all, const char *state);

#endif
