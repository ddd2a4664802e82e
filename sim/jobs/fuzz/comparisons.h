// Tracks the game's comparisons: how close each has come to equality, and which numbers and strings
// are worth trying as inputs. The state is global to the process.
#ifndef RETICK_FUZZ_COMPARISONS_H
#define RETICK_FUZZ_COMPARISONS_H

#include "fuzz/grammar.h"

enum {
    DISTANCE_COUNTERS = 1 << 15
};

// The callbacks for the sandbox's tracer.
void comparisons_record(uint32_t slot, uint64_t location, uint64_t left, uint64_t right,
                        bool left_is_constant);
void comparisons_record_switch(uint32_t slot, uint64_t location, uint64_t value,
                               const uint64_t *cases);
void comparisons_record_text(const char *text, size_t size);

void comparisons_begin_run(void);
// Call it after a run that passed. Sets a counter for each comparison that came at least as close
// as ever before, and calls back with each counter that a closer result has superseded.
void comparisons_end_run(uint8_t *counters, void (*superseded)(uint8_t *counter));
// Works out which comparisons had one of the run's field values as an operand.
void comparisons_learn(const input_grammar *grammar, const move_list *played);

// These prefer values that the field was compared with, and comparisons that seldom run. They
// return false and NULL if there is nothing to suggest.
bool comparisons_suggest_number(const field_desc *field, rtk_random *random, uint64_t *number);
const char *comparisons_suggest_string(rtk_random *random);

#endif
