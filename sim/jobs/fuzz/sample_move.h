// Generates random moves and field values.
#ifndef RETICK_FUZZ_SAMPLE_MOVE_H
#define RETICK_FUZZ_SAMPLE_MOVE_H

#include "fuzz/grammar.h"

move sample_move(const input_grammar *grammar, rtk_random *random);
uint8_t sample_wait(rtk_random *random);
// Changes one field of an input or a command, or the details of any other move.
void resample_move_detail(const input_grammar *grammar, move *step, rtk_random *random);

#endif
