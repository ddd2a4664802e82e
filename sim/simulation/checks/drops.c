// The part of the Liveness check that concerns connections which the runtime itself breaks. The
// rest of that check requires nothing of a client that has given up, and is content with one that
// has reconnected.
//
// It doesn't know the server's timeout. So it excuses every lost connection during which any packet
// was lost, damaged or slow, or any machine stalled.
#include "checks/report.h"

enum {
    SLOW_US = 100000,
    AFTERMATH_US = 1000000, // a connection that opens this soon after a fault may still feel it
};

static void note_fault(checks *all) {
    all->disruptions.over_at_us = all->now_us + AFTERMATH_US;
}

// A held packet has no event until it is released, so those in flight are counted by period.
void drops_network_event(checks *all, const rtk_netsim_event *event) {
    checked_disruptions *self = &all->disruptions;
    if (event->time_us - self->period_start_us >= SLOW_US) {
        if (self->earlier_in_flight) {
            note_fault(all);
        }
        self->earlier_in_flight += self->recent_in_flight;
        self->recent_in_flight = 0;
        self->period_start_us = event->time_us;
    }
    uint64_t *in_flight = event->packet->sent_us < self->period_start_us ? &self->earlier_in_flight
                                                                         : &self->recent_in_flight;
    *in_flight += event->kind == RTK_NETSIM_SENT || event->kind == RTK_NETSIM_DUPLICATED;
    *in_flight -= event->kind == RTK_NETSIM_DELIVERED || event->kind == RTK_NETSIM_LOST;
    if (event->kind == RTK_NETSIM_LOST || event->kind == RTK_NETSIM_CORRUPTED) {
        note_fault(all);
    }
}

static bool is_stalled(const checked_machine *machine) {
    return machine->has_looped && machine->all->now_us - machine->looped_us >= SLOW_US;
}

// A server gives a token's slot to the latest machine that joins with it.
static bool shares_token(const checked_machine *machine) {
    for (size_t i = 0; i < machine->all->machines.count; i++) {
        const checked_machine *other = machine->all->machines.items[i];
        if (other != machine && other->info.token == machine->info.token) {
            return true;
        }
    }
    return false;
}

static bool had_no_cause(const checked_machine *machine) {
    const checked_match *match = machine->joined;
    return match && !match->over && !is_stalled(match->host) && !shares_token(machine) &&
           machine->all->disruptions.over_at_us <= machine->connecting_us;
}

void drops_returned(checked_machine *machine, const rtk_machine_info *info, bool looped) {
    checks *all = machine->all;
    if (is_stalled(machine)) {
        note_fault(all);
    }
    if (looped) {
        machine->has_looped = true;
        machine->looped_us = all->now_us;
    }
    bool was_dropped = info->reconnects != machine->info.reconnects;
    if (was_dropped && had_no_cause(machine)) {
        check_fail(machine, violation("liveness", machine->confirmed_tick, "connection-lost", NULL),
                   "lost its connection, although no packet was lost or late and no machine "
                   "stalled. That is a bug in Retick, unless the server's timeout is very short");
    }
    if (was_dropped || info->state == RTK_IDLE || info->state == RTK_CONNECTING) {
        machine->connecting_us = all->now_us;
    }
    if (info->ending == RTK_ENDED_BAD_DATA && machine->info.ending != RTK_ENDED_BAD_DATA) {
        check_fail(machine, violation("liveness", machine->confirmed_tick, "data-refused", NULL),
                   "left its match because it couldn't read what the server sent. That is a bug "
                   "in Retick");
    }
}
