// Finds the two accesses whose order makes two runs of a game's threads differ.
#ifndef RETICK_DIAGNOSE_CONFLICTS_H
#define RETICK_DIAGNOSE_CONFLICTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MAX_LOGGED_ACCESSES = 60000
};

typedef struct logged_access {
    uintptr_t address;
    uint64_t before, after; // digests of the bytes
    uint16_t thread, size;
    bool reads, writes, is_on_heap;
    bool is_split; // another thread wrote between its load and its store
} logged_access;

typedef struct access_log {
    size_t count;
    logged_access items[MAX_LOGGED_ACCESSES];
} access_log;

// How sure it is that a conflict matters.
typedef enum conflict_weight {
    CONFLICT_NONE,
    CONFLICT_CHANGES_READ,   // an access meets another value
    CONFLICT_CHANGES_RESULT, // and then its thread leaves another value in memory
} conflict_weight;

// A write, and a later access to the same address by another thread. In the other run they come in
// the other order, or other threads make them, or the write doesn't come in time to be logged.
typedef struct conflict {
    conflict_weight weight;
    size_t run;          // 0 or 1: the log that has them
    size_t write, later; // their positions in it
    bool is_lost_update; // the later one writes too, but its thread had read the older value
} conflict;

conflict conflict_find(const access_log *const logs[2]);

#endif
