// The experiments that look into a game's scripts: what each changes, and what it finds.
#ifndef RETICK_DIAGNOSE_SCRIPT_PROBE_H
#define RETICK_DIAGNOSE_SCRIPT_PROBE_H

#include "diagnose/runner.h"
#include "vm/vm.h"

enum {
    MAX_SCRIPT_SUSPECTS = 1024
};

// A line that calls a built-in function, or a variable, that differs between the runs.
typedef struct script_suspect {
    uint64_t key;
    vm_call call;
    char name[NAME_TEXT_BYTES]; // of the variable, or of the table that the call goes through
    vm_path path;
} script_suspect;

typedef enum script_task {
    SCRIPT_LIST,     // fills in the suspects
    SCRIPT_EQUALIZE, // makes the chosen ones the same in both runs
    SCRIPT_DESCRIBE, // finds the first chosen call's table, or the variable's `written_at`
} script_task;

typedef struct script_probe {
    script_task task;
    size_t first, end; // the chosen suspects
    bool has_vm;
    char written_at[VM_PLACE_BYTES];
    size_t count;
    script_suspect suspects[MAX_SCRIPT_SUSPECTS];
} script_probe;

// script_calls.c: lists calls in the order in which they first differ, and pins them.
extern const instrument script_call_instrument;
// script_variables.c: lists the variables that differ before the experiment's tick, and gives the
// suspect the control's values there.
extern const instrument script_variable_instrument;

// script_probe.c
// Call this before each step. Returns the language of the run's VM, or NULL while it has none.
const vm_language *script_probe_attach(const runner *run, const vm_watcher *watcher);
void script_probe_detach(const runner *run);
bool script_probe_is_chosen(const script_probe *probe, uint64_t key);

#endif
