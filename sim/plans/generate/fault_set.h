// The kinds of fault that random play injects.
#ifndef RETICK_GENERATE_FAULT_SET_H
#define RETICK_GENERATE_FAULT_SET_H

#include <stdbool.h>
#include <stdint.h>

// The names are those of the option --faults, and must stay.
#define INJECTED_FAULTS(X)                                                                         \
    X(DELAY, "delay")                                                                              \
    X(JITTER, "jitter")                                                                            \
    X(LOSS, "loss")                                                                                \
    X(DUPLICATE, "duplicate")                                                                      \
    X(CORRUPT, "corrupt")                                                                          \
    X(PARTITION, "partition")                                                                      \
    X(STALL, "stall")                                                                              \
    X(PACE, "pace")                                                                                \
    X(SPECTATOR, "spectator")                                                                      \
    X(JOIN, "join")                                                                                \
    X(LEAVE, "leave")                                                                              \
    X(CRASH, "crash")                                                                              \
    X(FETCH_WORLD, "fetch-world")                                                                  \
    X(REMATCH, "rematch")                                                                          \
    X(RECONNECT, "reconnect")                                                                      \
    X(HOST_LOSS, "host-loss")                                                                      \
    X(CONTROL, "control")                                                                          \
    X(WRAP, "wrap")                                                                                \
    X(INPUT_DELAY, "input-delay")                                                                  \
    X(PAUSE, "pause")                                                                              \
    X(SPLIT, "split")                                                                              \
    X(KICK, "kick")                                                                                \
    X(NEWCOMER, "newcomer")                                                                        \
    X(SAVE, "save")

typedef enum injected_fault {
#define X(id, name) FAULT_##id,
    INJECTED_FAULTS(X)
#undef X
    FAULT_COUNT
} injected_fault;

// Bit n stands for injected_fault n.
typedef uint32_t fault_set;

static inline bool has_fault(fault_set faults, injected_fault fault) {
    return faults >> fault & 1;
}

enum {
    FAULT_MAX_SEVERITY = 3,
};

#endif
