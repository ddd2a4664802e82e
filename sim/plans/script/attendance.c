// Follows each machine into and out of matches, and words the finding for one that is missing.
#include "script/attendance.h"

#include <stdlib.h>

// A join that the script cuts off sooner than this had no time, and isn't held against it.
#define JOIN_GRACE_US UINT64_C(2000000)

typedef enum absence {
    ABSENCE_NONE,
    ABSENCE_BRIEF_JOIN, // matters only if no other client played
    ABSENCE_NEVER_JOINED,
    ABSENCE_DISCONNECTED,
} absence;

struct attendee {
    rtk_state state;
    bool hosting, has_tried;
    // Of its latest attempt to join:
    uint64_t joining_since_us;
    bool has_played, lost_its_host;

    absence absent;
    rtk_ending ending;
    uint64_t absent_since_us;
    bool noticed, allowed;
};

static void end_attempt(const attendance *all, attendee *machine, rtk_ending ending,
                        uint64_t now_us) {
    bool was_asked_for =
        ending == RTK_NOT_ENDED || ending == RTK_ENDED_LEFT || ending == RTK_ENDED_CLOSED;
    if (machine->has_played && (was_asked_for || machine->lost_its_host)) {
        return;
    }
    bool was_brief = was_asked_for && now_us - machine->joining_since_us < JOIN_GRACE_US;
    if (was_brief && machine->absent) {
        return;
    }
    machine->absent = machine->has_played ? ABSENCE_DISCONNECTED
                      : was_brief         ? ABSENCE_BRIEF_JOIN
                                          : ABSENCE_NEVER_JOINED;
    machine->ending = was_asked_for ? RTK_NOT_ENDED : ending;
    machine->absent_since_us = now_us;
    // A script that saw it connecting doesn't know that this then failed.
    machine->noticed &= machine->has_played || was_asked_for || all->winding_down;
}

static void change_state(attendance *all, attendee *machine, const rtk_machine_info *info,
                         uint64_t now_us) {
    if (machine->state == RTK_IDLE) {
        machine->has_tried = true;
        machine->joining_since_us = now_us;
        machine->has_played = machine->lost_its_host = machine->noticed = false;
    }
    machine->state = info->state;
    if (info->state == RTK_IDLE) {
        end_attempt(all, machine, info->ending, now_us);
    } else if (info->state == RTK_PLAYING) {
        all->anyone_played = machine->has_played = true;
        // Getting in only once the faults have stopped doesn't make up for a long absence.
        if (!all->winding_down || machine->absent != ABSENCE_NEVER_JOINED || machine->ending) {
            machine->absent = ABSENCE_NONE;
            machine->noticed = false;
        }
    }
}

void attendance_update(attendance *all, const cluster *sim) {
    const cluster_machine *shown;
    for (size_t node = 0; (shown = cluster_machine_at(sim, node)); node++) {
        attendee *machine =
            node < all->machines.count ? &all->machines.items[node] : ARRAY_PUSH(&all->machines);
        static const rtk_machine_info off = {0};
        const rtk_machine_info *info = shown->runtime ? rtk_machine_get_info(shown->runtime) : &off;
        // Only the script or the game can stop a host, and its clients may then rightly be lost.
        for (size_t i = 0; machine->hosting && !info->hosting && i < all->machines.count; i++) {
            all->machines.items[i].lost_its_host = true;
        }
        machine->hosting = info->hosting;
        info = info->hosting && shown->headless ? &off : info;
        if (info->state != machine->state) {
            change_state(all, machine, info, cluster_now_us(sim));
        }
    }
}

void attendance_note_state_read(attendance *all, size_t node) {
    attendee *machine = &all->machines.items[node];
    machine->noticed |= machine->state != RTK_PLAYING;
}

void attendance_note_output_read(attendance *all, size_t node) {
    attendee *machine = &all->machines.items[node];
    machine->noticed |= machine->state == RTK_IDLE;
}

// The server may have dropped a player whose machine has yet to learn of that.
void attendance_note_roster_read(attendance *all, const cluster *sim) {
    const cluster_machine *host = cluster_host(sim);
    const rtk_world *world =
        host && host->runtime ? rtk_machine_world(host->runtime, RTK_WORLD_SERVER) : NULL;
    for (size_t node = 0; node < all->machines.count; node++) {
        rtk_machine *runtime = cluster_machine_at(sim, node)->runtime;
        uint32_t player = runtime ? rtk_machine_get_info(runtime)->player.number : 0;
        attendance_note_state_read(all, node);
        all->machines.items[node].noticed |=
            world && player && !(rtk_world_players(world) >> (player - 1) & 1);
    }
}

void attendance_allow(attendance *all, size_t node) {
    all->machines.items[node].allowed = true;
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

void attendance_end_script(attendance *all, const cluster *sim, outcome *result) {
    uint64_t now_us = cluster_now_us(sim);
    uint32_t tried = 0;
    const char *waiting = NULL;
    all->winding_down = true;
    for (size_t node = 0; node < all->machines.count; node++) {
        attendee *machine = &all->machines.items[node];
        tried += machine->has_tried;
        if (machine->state == RTK_IDLE || machine->has_played) {
            continue;
        }
        if (machine->state == RTK_LOADING) {
            waiting = cluster_machine_at(sim, node)->name;
        }
        if (now_us - machine->joining_since_us >= JOIN_GRACE_US) {
            end_attempt(all, machine, RTK_NOT_ENDED, now_us);
        }
    }
    // The wind-down would wait for that machine in vain, and then blame the netcode.
    uint32_t needed = rtk_game_get_info(cluster_game(sim))->min_players;
    if (waiting && !all->anyone_played && tried < needed) {
        report(result, (finding){.code = "match-never-started", .machine = waiting},
               must_format("the match never started, so nothing was tested: \"%s\" waited for %u "
                           "players, and only %u joined",
                           waiting, needed, tried),
               must_copy("Join more players, or lower the scenario's option `players`."));
    }
}

static const char *cause_of(const attendee *machine) {
    return machine->ending ? rtk_ending_text(machine->ending) : "it was still trying to join";
}

static void report_absence(const attendee *machine, const char *name, outcome *result) {
    bool never_joined = machine->absent != ABSENCE_DISCONNECTED;
    report(result,
           (finding){.code = never_joined ? "client-never-joined" : "client-disconnected",
                     .subject = name, // the script's own name for it, whatever the seed
                     .machine = name},
           never_joined
               ? must_format("\"%s\" never got into the match, so it was not tested", name)
               : must_format("\"%s\" was disconnected, and was not tested from then on", name),
           must_format("At %.1f s: %s.\n"
                       "If the scenario means this to happen, have it check the machine's "
                       "info().state,\nor give it the option allow_disconnects = { \"%s\" }.",
                       (double)machine->absent_since_us / 1e6, cause_of(machine), name));
}

void attendance_end_run(const attendance *all, const cluster *sim, outcome *result) {
    for (size_t node = 0; node < all->machines.count; node++) {
        const attendee *machine = &all->machines.items[node];
        bool matters = machine->absent > (all->anyone_played ? ABSENCE_BRIEF_JOIN : ABSENCE_NONE);
        if (matters && !machine->noticed && !machine->allowed) {
            report_absence(machine, cluster_machine_at(sim, node)->name, result);
            return;
        }
    }
}

void attendance_explain(const attendance *all, const cluster *sim, finding *found) {
    bool is_unexplained = found->kind == FINDING_EXPECTATION && !found->detail;
    for (size_t node = 0; is_unexplained && !all->anyone_played && node < all->machines.count;
         node++) {
        const attendee *machine = &all->machines.items[node];
        if (machine->absent) {
            found->detail = must_format("\"%s\" never got into the match: %s",
                                        cluster_machine_at(sim, node)->name, cause_of(machine));
            return;
        }
    }
}

void attendance_clear(attendance *all) {
    free(all->machines.items);
    *all = (attendance){0};
}
