// What a game compares its state with: how near each comparison has come to equality, and the
// numbers and words that are worth trying. A process has one such record.
#ifndef RETICK_FUZZ_COMPARISONS_H
#define RETICK_FUZZ_COMPARISONS_H

#include "fuzz/grammar.h"

enum {
    DISTANCE_COUNTERS = 1 << 15
};

// For the sandbox's tracer.
void comparisons_record(uint32_t slot, uint64_t place, uint64_t left, uint64_t right,
                        bool left_is_constant);
void comparisons_record_switch(uint32_t slot, uint64_t place, uint64_t value,
                               const uint64_t *cases);
void comparisons_record_text(const char *text, size_t size);

void comparisons_begin_run(void);
// For a run that passed. Sets a counter for each comparison that came as near as it ever has, and
// calls back with each counter that a nearer one has made pointless.
void comparisons_end_run(uint8_t *counters, void (*superseded)(uint8_t *counter));
// Works out which comparisons the run's dials fed.
void comparisons_learn(const input_grammar *game, const move_list *played);

// Favours what this field, or else any, was compared with, and code that seldom runs. False and
// NULL if there is nothing to suggest.
bool comparisons_suggest_number(const field_desc *field, rtk_random *random, uint64_t *number);
const char *comparisons_suggest_word(rtk_random *random);

#endif
