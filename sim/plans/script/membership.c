// Tracks each machine as it joins and leaves matches, and reports one that is missing.
#include "script/membership.h"

#include <stdlib.h>

// If the script ends an attempt to join sooner than this, the attempt doesn't count as a failure.
#define JOIN_GRACE_US UINT64_C(2000000)

typedef enum absence {
    ABSENCE_NONE,
    ABSENCE_BRIEF_JOIN, // matters only if no other client played
    ABSENCE_NEVER_JOINED,
    ABSENCE_DISCONNECTED,
} absence;

struct tracked_machine {
    rtk_state state;
    bool hosting, has_tried;
    // These describe its latest attempt to join.
    uint64_t joining_since_us;
    bool has_played, lost_its_host;

    absence absent;
    rtk_ending ending;
    uint64_t absent_since_us;
    bool noticed, allowed;
};

static void end_attempt(const membership *members, tracked_machine *machine, rtk_ending ending,
                        uint64_t now_us) {
    bool was_requested =
        ending == RTK_NOT_ENDED || ending == RTK_ENDED_LEFT || ending == RTK_ENDED_CLOSED;
    if (machine->has_played && (was_requested || machine->lost_its_host)) {
        return;
    }
    bool was_brief = was_requested && now_us - machine->joining_since_us < JOIN_GRACE_US;
    if (was_brief && machine->absent) {
        return;
    }
    machine->absent = machine->has_played ? ABSENCE_DISCONNECTED
                      : was_brief         ? ABSENCE_BRIEF_JOIN
                                          : ABSENCE_NEVER_JOINED;
    machine->ending = was_requested ? RTK_NOT_ENDED : ending;
    machine->absent_since_us = now_us;
    // A script that saw it connecting hasn't seen that the attempt then failed.
    machine->noticed &= machine->has_played || was_requested || members->is_finishing;
}

static void change_state(membership *members, tracked_machine *machine,
                         const rtk_machine_info *info, uint64_t now_us) {
    if (machine->state == RTK_IDLE) {
        machine->has_tried = true;
        machine->joining_since_us = now_us;
        machine->has_played = machine->lost_its_host = machine->noticed = false;
    }
    machine->state = info->state;
    if (info->state == RTK_IDLE) {
        end_attempt(members, machine, info->ending, now_us);
    } else if (info->state == RTK_PLAYING) {
        members->anyone_played = machine->has_played = true;
        // Joining only after the faults have stopped doesn't make up for a long absence.
        if (!members->is_finishing || machine->absent != ABSENCE_NEVER_JOINED || machine->ending) {
            machine->absent = ABSENCE_NONE;
            machine->noticed = false;
        }
    }
}

void membership_update(membership *members, const cluster *sim) {
    const cluster_machine *current;
    for (size_t node = 0; (current = cluster_machine_at(sim, node)); node++) {
        tracked_machine *machine = node < members->machines.count ? &members->machines.items[node]
                                                                  : ARRAY_PUSH(&members->machines);
        static const rtk_machine_info off = {0};
        const rtk_machine_info *info =
            current->runtime ? rtk_machine_get_info(current->runtime) : &off;
        // Only the script or the game can stop a host, so its clients are then expected to
        // disconnect.
        for (size_t i = 0; machine->hosting && !info->hosting && i < members->machines.count; i++) {
            members->machines.items[i].lost_its_host = true;
        }
        machine->hosting = info->hosting;
        info = info->hosting && current->headless ? &off : info;
        if (info->state != machine->state) {
            change_state(members, machine, info, cluster_now_us(sim));
        }
    }
}

void membership_note_state_read(membership *members, size_t node) {
    tracked_machine *machine = &members->machines.items[node];
    machine->noticed |= machine->state != RTK_PLAYING;
}

void membership_note_output_read(membership *members, size_t node) {
    tracked_machine *machine = &members->machines.items[node];
    machine->noticed |= machine->state == RTK_IDLE;
}

// The server may have dropped a player whose machine has yet to learn of that.
void membership_note_roster_read(membership *members, const cluster *sim) {
    const cluster_machine *host = cluster_host(sim);
    const rtk_world *world =
        host && host->runtime ? rtk_machine_world(host->runtime, RTK_WORLD_SERVER) : NULL;
    for (size_t node = 0; node < members->machines.count; node++) {
        rtk_machine *runtime = cluster_machine_at(sim, node)->runtime;
        uint32_t player = runtime ? rtk_machine_get_info(runtime)->player.number : 0;
        membership_note_state_read(members, node);
        members->machines.items[node].noticed |=
            world && player && !(rtk_world_players(world) >> (player - 1) & 1);
    }
}

void membership_allow(membership *members, size_t node) {
    members->machines.items[node].allowed = true;
}

static void report(outcome *result, finding found, char *message, char *detail) {
    found.kind = FINDING_EXPECTATION;
    found.check = "reach";
    found.message = message;
    found.detail = detail;
    outcome_add_finding(result, &found);
    free(message);
    free(detail);
}

void membership_end_script(membership *members, const cluster *sim, outcome *result) {
    uint64_t now_us = cluster_now_us(sim);
    uint32_t tried = 0;
    const char *waiting = NULL;
    members->is_finishing = true;
    for (size_t node = 0; node < members->machines.count; node++) {
        tracked_machine *machine = &members->machines.items[node];
        tried += machine->has_tried;
        if (machine->state == RTK_IDLE || machine->has_played) {
            continue;
        }
        if (machine->state == RTK_LOADING) {
            waiting = cluster_machine_at(sim, node)->name;
        }
        if (now_us - machine->joining_since_us >= JOIN_GRACE_US) {
            end_attempt(members, machine, RTK_NOT_ENDED, now_us);
        }
    }
    // Otherwise cluster_finish would time out waiting for that machine, and blame the netcode.
    uint32_t needed = rtk_game_get_info(cluster_game(sim))->min_players;
    if (waiting && !members->anyone_played && tried < needed) {
        report(result, (finding){.code = "match-never-started", .machine = waiting},
               must_format("the match never started, so nothing was tested: \"%s\" waited for %u "
                           "players, and only %u joined",
                           waiting, needed, tried),
               must_copy("Join more players, or lower the scenario's option `players`."));
    }
}

static const char *cause_of(const tracked_machine *machine) {
    return machine->ending ? rtk_ending_text(machine->ending) : "it was still trying to join";
}

static void report_absence(const tracked_machine *machine, const char *name, outcome *result) {
    bool never_joined = machine->absent != ABSENCE_DISCONNECTED;
    report(result,
           (finding){.code = never_joined ? "client-never-joined" : "client-disconnected",
                     .subject = name, // the script's own name for it, whatever the seed
                     .machine = name},
           never_joined
               ? must_format("\"%s\" never joined the match, so it was not tested", name)
               : must_format("\"%s\" was disconnected, and was not tested from then on", name),
           must_format("At %.1f s: %s.\n"
                       "If this is intended, make the scenario check the machine's "
                       "info().state,\nor give it the option allow_disconnects = { \"%s\" }.",
                       (double)machine->absent_since_us / 1e6, cause_of(machine), name));
}

void membership_end_run(const membership *members, const cluster *sim, outcome *result) {
    for (size_t node = 0; node < members->machines.count; node++) {
        const tracked_machine *machine = &members->machines.items[node];
        bool matters =
            machine->absent > (members->anyone_played ? ABSENCE_BRIEF_JOIN : ABSENCE_NONE);
        if (matters && !machine->noticed && !machine->allowed) {
            report_absence(machine, cluster_machine_at(sim, node)->name, result);
            return;
        }
    }
}

void membership_explain(const membership *members, const cluster *sim, finding *found) {
    bool is_unexplained = found->kind == FINDING_EXPECTATION && !found->detail;
    for (size_t node = 0;
         is_unexplained && !members->anyone_played && node < members->machines.count; node++) {
        const tracked_machine *machine = &members->machines.items[node];
        if (machine->absent) {
            found->detail = must_format("\"%s\" never joined the match: %s",
                                        cluster_machine_at(sim, node)->name, cause_of(machine));
            return;
        }
    }
}

void membership_clear(membership *members) {
    free(members->machines.items);
    *members = (membership){0};
}
