// Samples the details of each fault. They are round numbers, as people will read them in scenarios.
#include "generate/faults.h"

#include <stdio.h>
#include <string.h>

#define PERCENT_PPB 10000000U

// The upper limits for each step of severity.
enum {
    JITTER_MS = 15,
    DUPLICATE_PERCENT = 5,
    CORRUPT_PERCENT = 2,
    LOSS_PERCENT = 7,
};

// ---- Links

static uint64_t sample_delay_us(rtk_random *random, uint32_t severity) {
    static const uint32_t most_ms[FAULT_MAX_SEVERITY + 1] = {20, 60, 120, 250};
    return random_between(random, 0, most_ms[severity] / 5) * MILLISECOND_US * 5;
}

static uint64_t sample_jitter_us(rtk_random *random, uint32_t severity) {
    return severity ? random_between(random, 1, JITTER_MS * severity) * MILLISECOND_US : 0;
}

static uint32_t sample_chance_ppb(rtk_random *random, uint32_t most_percent) {
    return most_percent ? random_between(random, 1, most_percent) * PERCENT_PPB : 0;
}

// Keeps the average loss about the same.
static void make_loss_bursty(rtk_netsim_link *link) {
    link->loss_model = RTK_NETSIM_MODEL_GEMODEL;
    link->gemodel = (rtk_netsim_gemodel){.to_bad_ppb = link->loss.chance_ppb / 4,
                                         .to_good_ppb = 25 * PERCENT_PPB,
                                         .bad_loss_ppb = RTK_NETSIM_CERTAIN_PPB};
    link->loss.chance_ppb = 0;
}

rtk_netsim_link sample_link_by_severity(const uint8_t severity[FAULT_COUNT], uint64_t seed,
                                        const char *machine) {
    rtk_netsim_link link = {.struct_size = sizeof link};
    rtk_random random = random_stream(seed + FAULT_JITTER, machine);
    link.jitter_us = sample_jitter_us(&random, severity[FAULT_JITTER]);
    random = random_stream(seed + FAULT_DELAY, machine);
    link.delay_us = sample_delay_us(&random, severity[FAULT_DELAY]) + link.jitter_us;
    random = random_stream(seed + FAULT_DUPLICATE, machine);
    link.duplicate.chance_ppb =
        sample_chance_ppb(&random, DUPLICATE_PERCENT * severity[FAULT_DUPLICATE]);
    random = random_stream(seed + FAULT_CORRUPT, machine);
    link.corrupt.chance_ppb = sample_chance_ppb(&random, CORRUPT_PERCENT * severity[FAULT_CORRUPT]);
    random = random_stream(seed + FAULT_LOSS, machine);
    link.loss.chance_ppb = sample_chance_ppb(&random, LOSS_PERCENT * severity[FAULT_LOSS]);
    if (link.loss.chance_ppb && one_in(&random, 2)) {
        make_loss_bursty(&link);
    }
    return link;
}

// Consumes the same random numbers whether or not the fault is allowed.
static uint32_t sample_optional_chance_ppb(rtk_random *random, bool is_allowed,
                                           uint32_t most_percent) {
    uint32_t chance_ppb = sample_chance_ppb(random, most_percent);
    return one_in(random, 3) && is_allowed ? chance_ppb : 0;
}

rtk_netsim_link sample_any_link(rtk_random *random, fault_set allowed) {
    enum {
        MOST_LOSS_PERCENT = 20
    };
    rtk_netsim_link link = {.struct_size = sizeof link};
    uint32_t severity = random_between(random, 0, FAULT_MAX_SEVERITY);
    link.delay_us = sample_delay_us(random, has_fault(allowed, FAULT_DELAY) ? severity : 0);
    uint64_t jitter_us = sample_jitter_us(random, FAULT_MAX_SEVERITY);
    link.jitter_us = one_in(random, 3) && has_fault(allowed, FAULT_JITTER) ? jitter_us : 0;
    link.delay_us += link.jitter_us;
    link.loss.chance_ppb =
        sample_optional_chance_ppb(random, has_fault(allowed, FAULT_LOSS), MOST_LOSS_PERCENT);
    link.duplicate.chance_ppb = sample_optional_chance_ppb(
        random, has_fault(allowed, FAULT_DUPLICATE), DUPLICATE_PERCENT * FAULT_MAX_SEVERITY);
    link.corrupt.chance_ppb = sample_optional_chance_ppb(random, has_fault(allowed, FAULT_CORRUPT),
                                                         CORRUPT_PERCENT * FAULT_MAX_SEVERITY);
    return link;
}

// ---- Partitions, stalls and pace

uint32_t sample_outage_ms(rtk_random *random, uint32_t severity) {
    static const uint32_t most_ms[FAULT_MAX_SEVERITY + 1] = {100, 200, 600, 2000};
    return 10 * random_between(random, 2, most_ms[severity] / 10);
}

action_ways sample_directions(rtk_random *random) {
    return (action_ways)random_between(random, 0, ACTION_INCOMING);
}

action_kind sample_partition_kind(rtk_random *random) {
    return one_in(random, 3) ? ACTION_HOLD : ACTION_PARTITION;
}

action partition_end(const action *partition) {
    action end = *partition;
    end.kind = partition->kind == ACTION_HOLD ? ACTION_RELEASE : ACTION_REPAIR;
    return end;
}

// The server keeps few machines, since those that it loses need a majority to fork the match.
network_split sample_split(rtk_random *random, uint32_t severity) {
    network_split split = {.duration_ms = SHORT_TIMEOUT_MS +
                                          100 * random_between(random, 5, 20 + 10 * severity)};
    split.ways = one_in(random, 4) ? sample_directions(random) : ACTION_BOTH_WAYS;
    for (size_t i = 1; i < sizeof split.groups; i++) {
        bool is_third = one_in(random, 3) && severity == FAULT_MAX_SEVERITY;
        split.groups[i] = one_in(random, 4) ? 0 : is_third ? 2 : 1;
    }
    return split;
}

void split_each_link(const network_split *split, const char *const *machines, size_t count,
                     action_kind kind, void (*cut)(void *context, const action *step),
                     void *context) {
    for (size_t a = 0; a < count; a++) {
        for (size_t b = a + 1; b < count; b++) {
            if (split->groups[a] != split->groups[b]) {
                cut(context, &(action){.kind = kind,
                                       .machine = machines[a],
                                       .peer = machines[b],
                                       .ways = split->ways});
            }
        }
    }
}

action sample_stall(rtk_random *random, uint32_t severity) {
    action step = {.kind = ACTION_STALL};
    step.stall.duration_us = sample_outage_ms(random, severity) * MILLISECOND_US;
    step.stall.frames_only = one_in(random, 3);
    return step;
}

action sample_pace_change(rtk_random *random) {
    static const uint32_t frame_rates[] = {10, 20, 24, 59, 60, 61, 90, 240};
    if (one_in(random, 3)) {
        int32_t percent = (int32_t)random_between(random, 0, 10) - 5;
        return (action){.kind = ACTION_DRIFT, .drift_ppm = percent * 10000};
    }
    action step = {.kind = ACTION_FRAME_RATE};
    step.pace.frame_rate = PICK(random, frame_rates);
    step.pace.steady = one_in(random, 2);
    return step;
}

// ---- Absences

action sample_return(rtk_random *random, bool is_spectator) {
    return (action){.kind = ACTION_JOIN,
                    .join = {.spectator = is_spectator, .rejoin = one_in(random, 2)}};
}

action sample_kick(rtk_random *random, const char *client) {
    return (action){.kind = one_in(random, 3) ? ACTION_BAN : ACTION_KICK, .peer = client};
}

// The payload is cut short or continued with random bytes, and has one byte changed.
action sample_newcomer(rtk_random *random, const char *valid,
                       char storage[RTK_MAX_PAYLOAD_BYTES + 1]) {
    if (!valid || !one_in(random, 3)) {
        return (action){.kind = ACTION_JOIN};
    }
    snprintf(storage, RTK_MAX_PAYLOAD_BYTES + 1, "%s", valid);
    uint32_t length = (uint32_t)strlen(storage);
    const uint32_t sizes[] = {0, length / 2, length, length, length + 8, RTK_MAX_PAYLOAD_BYTES};
    uint32_t size = PICK(random, sizes);
    size = size < RTK_MAX_PAYLOAD_BYTES ? size : RTK_MAX_PAYLOAD_BYTES;
    for (uint32_t i = length; i < size; i++) {
        storage[i] = (char)rtk_random_bits(random);
    }
    uint32_t changed = random_between(random, 0, size);
    storage[changed] = (char)rtk_random_bits(random);
    storage[size] = '\0';
    return (action){.kind = ACTION_JOIN, .data = storage, .data_size = size + 1};
}

const char *valid_payload_of(const rtk_game_info *game) {
    return !game->approver                ? NULL
           : game->approver->test_payload ? game->approver->test_payload
                                          : "";
}

action_kind sample_stop_kind(rtk_random *random) {
    return one_in(random, 3) ? ACTION_QUIT : ACTION_CRASH;
}

action_kind sample_host_loss_kind(rtk_random *random, bool may_partition) {
    static const action_kind kinds[] = {ACTION_CRASH, ACTION_CRASH, ACTION_QUIT, ACTION_LEAVE,
                                        ACTION_PARTITION};
    return kinds[rtk_random_below(random, RTK_COUNT_(kinds) - (may_partition ? 0 : 1))];
}

// ---- Rollbacks and roles

uint32_t sample_rollback_ticks(rtk_random *random, bool may_be_deep) {
    static const uint32_t deep[] = {1, 2, 2, 4, 4, 4, 8, 8, 8, 8, 16, 16, 16, 30, 30, 120};
    static const uint32_t shallow[] = {1, 2, 2, 4, 4, 8, 8, 30};
    uint32_t most = may_be_deep ? PICK(random, deep) : PICK(random, shallow);
    return random_between(random, 1, most);
}

// Games number their roles from the lowest bit up.
uint32_t sample_role(rtk_random *random) {
    return 1U << rtk_random_below(random, one_in(random, 8) ? 32 : 3);
}
