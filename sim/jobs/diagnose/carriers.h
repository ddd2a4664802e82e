// Finds the memory that carries a failure: the fewest parts that remove it when they are copied
// from a passing run into the failing one. This is Zeller's isolation of cause-effect chains.
#ifndef RETICK_DIAGNOSE_CARRIERS_H
#define RETICK_DIAGNOSE_CARRIERS_H

#include "diagnose/experiment.h"

enum {
    MAX_CARRIERS = 8,
    TRACED_CARRIERS = 3, // the first ones, whose lines are found
    LATER_TICKS = 32,    // after the failure, in which further carriers are looked for
};

// The two runs, in the order of a transplant's donor and recipient.
typedef enum run_kind {
    RUN_PASSING,
    RUN_FAILING,
} run_kind;

typedef struct carrier_write {
    char place[NAME_TEXT_BYTES], code[NAME_TEXT_BYTES]; // empty if there is none
    unsigned factor;      // of the step: FACTOR_ROLLBACKS for a tick that was rolled back
    uint64_t step_number; // as experiments count them
    bool is_in_tick;
} carrier_write;

// Each text is empty if it is unknown.
typedef struct carrier {
    char name[GRAPH_PATH_BYTES]; // its path or, for untyped memory, that of a pointer to it
    char declared_at[NAME_TEXT_BYTES];
    char untyped[GRAPH_PATH_BYTES]; // such as "byte 8 of a block that was allocated in ..."
    char values[2][NAME_TEXT_BYTES];
    bool is_global, is_thread_local, is_from_instance;
    bool changes_structure, is_container;
    bool is_flag;  // it may only say whether something else is initialized
    bool is_guard; // the compiler's flag for a function static, which `name` gives
    bool is_later; // it matters only in the ticks after the failure
    variable_locator locator;

    sandbox_span bytes[2]; // in each run
    uint64_t serials[2];   // of the blocks there
    carrier_write writes[2];
    char read_at[NAME_TEXT_BYTES];
    bool is_missed_by_load; // the latest load didn't write it
} carrier;

// A subprocess fills this in, so it holds no pointers.
typedef struct carriers {
    bool was_found; // copying memory removed the failure, even if none has a name
    bool has_more;  // other parts were copied too, which aren't listed
    bool is_before_match;
    uint32_t tick; // before which they were copied
    carrier items[MAX_CARRIERS];
    size_t count;
    diagnosis_budget budget;
} carriers;

// The failing run has the passing one's factors and `history` or, if that is 0, extra calls of
// `save`, `hash` and `describe`. For a desync, `tick` is the first that differs.
typedef struct carriers_desc {
    const experiment_context *common;
    unsigned passing_factors, history;
    uint32_t tick;
} carriers_desc;

// Counts as one experiment, and charges all its time to the budget.
void carriers_find(const carriers_desc *desc, carriers *found);

#endif
